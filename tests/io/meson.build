# Declares the tests of weight files that need Python. `tools/run fuzz` builds fuzz.cpp.
convert = executable('convert', 'convert.cpp', dependencies: test_dep)
sanitized = get_option('b_sanitize') == 'none' ? [] : ['sanitized']
test('io/exchange', python, args: [files('exchange.py'), convert, sanitized], timeout: 600)
