# Declares the test of the manual.
test('docs/code_and_links', python, args: [files('check_pages.py'), compile], timeout: 900)
