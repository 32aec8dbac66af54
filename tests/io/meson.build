# Declares the tests of weight files that need Python. `tools/run fuzz` builds fuzz.cpp.
convert = executable('convert', 'convert.cpp', cpp_args: lowest_set, dependencies: test_dep)
test('io/exchange', python, args: [files('exchange.py'), convert, sanitized ? ['sanitized'] : []], timeout: 600)
