import hashlib
from collections.abc import Sequence

from differential.family import Family, Template
from differential.grammar import Draw, Fragment
from differential.rules import leafwise, normalised, pairs, same_type
from harness.resp import Reply


def one_of(texts: Sequence[str]) -> Fragment:
    """Lua is full of the template syntax's punctuation, so it is drawn from plain lists."""
    return lambda draw: [draw.random.choice(texts).encode()]


def lua(*bodies: str) -> Fragment:
    """Scripts in which each `$name` is replaced by a draw from `PIECES`."""

    def expand(draw: Draw, text: str) -> str:
        start, *rest = text.split("$")
        for part in rest:
            name = next(name for name in PIECES if part.startswith(name))
            start += expand(draw, draw.random.choice(PIECES[name])) + part[len(name) :]
        return start

    return lambda draw: [expand(draw, draw.random.choice(bodies)).encode()]


def sha_of_latest_script(draw: Draw) -> list[bytes]:
    return [hashlib.sha1(draw.latest["script"][0]).hexdigest().encode()]


def libraries(reply: Reply) -> object:
    """FUNCTION LIST gives libraries, and the functions in each, in any order."""
    return sorted(
        [(name, sorted(value.items), value.data) for name, value in pairs(library)]
        for library in reply.items
    )


# A double of 2^63 does not fit a reply's integer. We saturate; Redis does what its processor does.
overflowing = leafwise(
    lambda theirs, ours: (theirs, ours) == (b"%d" % -(2**63), b"%d" % (2**63 - 1))
)

PIECES = {
    "number": [
        *("0", "1", "-1", "7", "-33", "200", "-200", "70000", "-70000", "2^31", "2^32+5", "-2^40"),
        *("2^53", "0.5", "-2.75", "0.1", "1e-5", "123456.789", "1e15", "1/3"),
    ],
    "string": ["''", "'a'", "'12'", "'two words'", r"'\0\255\r\n/\"\127'", "('x'):rep(300)"],
    "scalar": ["$number", "$number", "$string", "$string", "true", "false"],
    "data": ["$scalar"] * 4 + ["{}", "{$data}", "{$data,$data}", "{a=$data}", "{[3]=$data}"],
    "reply": [
        *["$scalar"] * 4,
        *("nil", "type", "{$reply,$reply}", "{$reply,nil,$reply}", "{ok=$line}", "{err='E x'}"),
        *("{err=$line}", "redis.error_reply($line)", "{big_number=$line}"),
        *("{double=$scalar}", "{big_number='123'}", "{map={a=$reply}}", "{set={a=true}}"),
        "{verbatim_string={format='txt',string=$string}}",
        "redis.status_reply($line)",
        "redis.error_reply('$word')",
    ],
    "line": ["$number", "true", "'$word'", r"'a\r\nb'", r"'a\0b'", r"'E \na\n'"],
    "word": ["boom", "MY boom", "-MY boom", ""],
    "json": ["$atom"] * 3 + ["[]", "{}", "[$json, $json]", '{"a":$json}', "$junk"],
    "atom": [
        *("1", "-0.5", "1e3", "2.E-2", "012", "0x1F", "+4", "inf", "-Infinity", "true", "null"),
        *("0x1.8", "0x1p-2", "0x1p", '""', r'"a\n\/\u00e9"', r'"\ud83d\ude00"', r'"\u0000"'),
    ],
    "junk": [
        *("", "-", "1e", ".5", "tru", "[1,]", "[1 2]", "{1:2}", '{"a" 1}', '{"a":1,}', "1 2"),
        *('"abc', r'"\x"', r'"\ud800"', r'"\udc00"', r'"\u12"'),
    ],
    "pattern": ["a*", "(%w+) (%w+)", "x-", "%f[%w]", "%b12", "(x)%1", r"\.", "[", "(", "%"],
    "index": ["nil", "0", "2", "-1", "9000", "2^31-1", "-2^31"],
    "most": ["7997", "7998", "7999", "8000"],
    "setting": [
        *("encode_max_depth", "encode_keep_buffer", "encode_invalid_numbers"),
        *("decode_invalid_numbers", "decode_array_with_array_mt", "encode_sparse_array"),
    ],
    "option": ["nil", "true", "'off'", "'null'", "0", "5", "{}"],
    "level": ["0", "1", "2", "3"],
    "layout": ["", ">", "<", "!", "!2 >"],
    "field": [*"bBhHlLTiIfd", "i1", "I3", "i8", "xh"],
    "bitwise": ["band", "bor", "bxor", "lshift", "rshift", "arshift", "rol", "ror", "tohex"],
    "shebang": [
        *("#!lua", "#!lua flags=no-writes", "#!lua flags=allow-oom,allow-stale", "#!lua flags="),
        *("#!lua flags=odd", "#!lua name=a", "#!python"),
    ],
    "library": ["a", "a", "b", "B", "a-b", "a x=y"],
    "function": ["f", "g", "F"],
    "flags": ["{}", "{'no-writes'}", "{'allow-oom','no-cluster'}", "{'odd'}"],
}

SCRIPTS = [
    "return {KEYS, ARGV}",
    "return $reply",
    "redis.setresp(3) return $reply",
    "return redis.call('echo', $scalar)",
    "return redis.sha1hex($scalar)",
    "$shebang\nreturn redis.call('set', 'from-script', $number)",
    "return cjson.encode($data)",
    "return cjson.encode{[2^40]=$data}",
    "return redis.call('lpos', ('x'):rep(4085), $scalar, 'rank', $number)",
    "return $number .. ''",
    "return {pcall(cjson.new().$setting, $option)}",
    "return {pcall(cjson.new().$setting, $option, $option)}",
    "math.randomseed(7) return {pcall(math.random, $number, $number)}",
    "cjson.encode_number_precision(3) local json = cjson.encode($data)"
    " cjson.encode_number_precision(14) return json",
    "return cmsgpack.pack(cjson.decode([==[$json]==]))",
    "local own = cjson.new() own.encode_number_precision(3) return own.encode($data)",
    "return cmsgpack.pack($data, $data)",
    "return cjson.encode{cmsgpack.unpack(cmsgpack.pack($data, $data):sub(1, 12))}",
    "return cjson.encode{cmsgpack.unpack_one(cmsgpack.pack($data, 1))}",
    "return struct.pack('$layout$field$field s c0', $number, $number, $string, $string)",
    "return cjson.encode{struct.unpack('$layout$field$field', ('\\200\\1\\64'):rep(5))}",
    "return struct.size('$layout$field$field c3 $field')",
    "return {bit.$bitwise($scalar, $number), bit.bswap($number), bit.bnot($number)}",
    "return cjson.encode{id=$scalar, name=1, queue=2, [('long'):rep(99)]=3, ['$word']=4}",
    "return {string.find($string, '$pattern')}",
    "return {string.gsub($string, '$pattern', '<%0>')}",
    "return {unpack({1, 2, 3}, $index, $index)}",
    "return #{struct.unpack(('c'):rep($most), ('a'):rep(9000))}",
    "return #{cmsgpack.unpack(('\\161a'):rep($most))}",
    "return type(cmsgpack.unpack(('\\145'):rep($most - 3999) .. '\\1'))",
    "return type(cmsgpack.unpack(('\\129'):rep($most) .. ('\\1'):rep($most + 1)))",
    "local t = {} for i = 1, $most do t[i] = 'k' end return #{unpack(t)}",
    "return {string.rep($string, $number % 5), tostring($number), math.mod(7, 4)}",
    "return (function(...) return arg.n end)($scalar, $scalar)",
    "return {loadstring($string)}",
    "math.randomseed(7) return {math.random(100), tostring(math.random())}",
]

FAILURES = [
    "error($number)",
    "error('$word')",
    "error({err='$word'})",
    "return {pcall(error, $scalar)}",
    "return {pcall(function() error('$word', $level) end)}",
    "error('$word', $level)",
    "error({err=$number})",
    r"error('\255')",
    "return {pcall(coroutine.resume, $scalar)}",
    "return {xpcall(type)}",
    "return load($scalar)",
    "return loadstring('error(1)')()",
    "return _G[$scalar]",
    "bit:$bitwise(1)",
    "return redis.pcall('get').ignore_error_stats_update",
    "local x = 1\nreturn x .. {}",
    "return missing",
    "created = 1",
    "redis.call = nil",
    "rawset(_G, 'created', 1)",
    "setmetatable(_G, nil)",
    "table.insert(math, 1)",
    "getmetatable('').__index = nil",
    "return {pcall(string.match, $scalar)}",
    "return {pcall(cjson.decode, [==[$junk]==])}",
    "return {pcall(bit.$bitwise, {})}",
    "local alias = struct.pack alias('z')",
    "return select(2, load(function() error('$word') end)).err",
    "return (",
    "return redis.call('unknown')",
    "return redis.call('get')",
    "return redis.call('multi')",
    "return redis.pcall()",
]

CALLERS = [
    "return redis.call(unpack(ARGV))",
    "return redis.pcall(unpack(ARGV))",
    "return {pcall(redis.call, unpack(ARGV))}",
    "redis.setresp(3) return redis.call(unpack(ARGV))",
]

LIBRARIES = [
    "#!lua name=$library\nredis.register_function('$function', function(k, a) return {k, a} end)",
    "#!lua name=$library\nredis.register_function{function_name='$function', flags=$flags,"
    " description='text', callback=function(k) return redis.call('incr', 'from-script') end}",
    "#!lua name=$library\nreturn $scalar",
]

DUMP = (
    b'\xf5@A#!lua name=a\nredis.register_function("f",function() return 7 end)'
    b"\n\x00`;\xce\xc9\xa4\xafa\xac"
)

FAMILY = Family(
    words={
        "script": lua(*SCRIPTS),
        "failure": lua(*FAILURES),
        "caller": one_of(CALLERS),
        "library": lua(*LIBRARIES),
        "dump": lambda _: [DUMP],
        "sha": sha_of_latest_script,
        "inputs": "0 | #<key> [<value>...] || -1 | 9 | <bad-integer>",
    },
    templates=[
        Template("(EVAL | EVAL_RO) (<script> || <failure>) <inputs>", weight=8),
        Template(
            "(EVAL | EVAL | EVAL_RO) <caller> 0 <exact-command>",
            weight=4,
            garble=False,
            rule=overflowing,
        ),
        Template(
            """SCRIPT LOAD <script> ; [SCRIPT FLUSH [SYNC | ASYNC || NOW] ;]
                SCRIPT EXISTS <sha> other ; (EVALSHA | EVALSHA_RO) <sha> <inputs>""",
            garble=False,
        ),
        Template("(SCRIPT | FUNCTION) KILL", weight=0.1),
        Template("@1 SCRIPT DEBUG (NO | MAYBE)", weight=0.1, garble=False),
        # Libraries outlive FLUSHALL, so each sequence takes its own away.
        Template(
            """(FUNCTION LOAD [REPLACE || ODD] <library> ;)... [FUNCTION DELETE (a | b) ;]
                [FUNCTION RESTORE (<dump> || junk) [FLUSH | APPEND | REPLACE || ODD] ;]
                (FCALL | FCALL_RO) (f | g) <inputs> ; FUNCTION STATS ; FUNCTION DUMP ;
                FUNCTION LIST {[WITHCODE] [LIBRARYNAME (a | b*)]} ; FUNCTION FLUSH [SYNC]""",
            garble=False,
        ),
    ],
    rules={"FUNCTION|LIST": normalised(libraries), "FUNCTION|DUMP": same_type},
)
