"""Words that every family can use. The generator adds these:

<string> <hash> ...   a key for each family's data type
<key>                 a key of any type
<command>             any single command, as for MULTI
<exact-command>       the same, but only those whose replies need no rule, as for redis.call
<sound-command>       a command without mistakes or edge cases, as is <sound-exact-command>
"""

WORDS = {
    "odd-key": r"missing | '' | 'a key' | 'k\x00\xff\r\n' | " + "long" * 70,
    "value": r"a | b | hello | 0 | 1 | -7 | 42 | 1.5 | 'two words' | '' || <odd-value>",
    "odd-value": r"<bad-integer> | <huge-integer> | '\x00\xff\r\n' | " + "wide" * 80,
    "integer": "-10..10 | 0..1000 || <huge-integer> | <bad-integer>",
    "huge-integer": "9223372036854775807 | -9223372036854775808 | 2147483648 | -4294967297",
    "bad-integer": "9223372036854775808 | 1.0 | 01 | +1 | -0 | ' 1' | '1 ' | '' | ten",
    "index": "-6..6 | 0 | -1 || -100 | 100 | <huge-integer> | <bad-integer>",
    "count": "1..5 || 0 | -1 | -3 | 100 | <bad-integer>",
    # Sums of these are exact in binary, so that long double and f64 agree.
    "float": "-5..5 | 0.5 | -1.25 | 2.75 | 1e2 | .5 | 3. || inf | -inf | nan | ' 1' | 1e | ''",
    "db": "0 | 1 | 15 || 16 | -1 | 2147483648 | <bad-integer>",
    "pattern": r"""* | *1 | s* | ?????*:? | '*[12]' | '*[^1]' | '[a-l]*' | string:1
        || '' | '[' | '*[3-1]' | '\\s*' | '*\\' | '*[]' | '*[^]' | **:** | '*\xff*'""",
    # Nothing may expire during an episode, so a deadline is either far off or already past.
    # Relative ones are drawn from a wide range: were two equal, GT and LT would race the clock.
    "seconds": "1000..90000000 || 0 | -1 | <bad-deadline>",
    "milliseconds": "1000000..90000000000 || 0 | -1 | <bad-deadline>",
    "unix-seconds": "4102444800..4102444803 || 1 | 0 | -1 | <bad-deadline>",
    "unix-milliseconds": "4102444800000..4102444803000 || 1 | 0 | -1 | <bad-deadline>",
    "bad-deadline": "9223372036854775807 | -9223372036854775808 | <bad-integer>",
    "expiry": "EX <seconds> | PX <milliseconds> | EXAT <unix-seconds> | PXAT <unix-milliseconds>",
}
