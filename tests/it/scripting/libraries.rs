use crate::support::TestServer;

#[test]
fn cjson_encodes() {
    TestServer::start().client().check_scripts(&[
        (
            r#"return cjson.encode({1, 0.5, 1e15, 1e-5, "a/\n\1", true, cjson.null, {}, {a = {1}}})"#,
            r#"[1,0.5,1e+15,1e-05,"a\/\n\u0001",true,null,{},{"a":[1]}]"#,
        ),
        ("return cjson.encode({[3] = 1})", "[null,null,1]"),
        (
            "return cjson.encode({[30] = 1})",
            "ERR user_script:1: Cannot serialise table: excessively sparse array",
        ),
        ("cjson.encode_sparse_array(true) return cjson.encode({[30] = 1})", r#"{"30":1}"#),
    ]);
}

#[test]
fn cjson_decodes() {
    TestServer::start().client().check_scripts(&[
        (
            r#"return cjson.decode([=[ {"a": [-1.5e2, 0x10, "\u00e9\ud83d\ude00\t"]} ]=]).a"#,
            "[-150, 16, é😀\t]",
        ),
        (r#"return cjson.decode("null") == cjson.null"#, "1"),
        (
            r#"return cjson.decode(cjson.encode("\255\0")) == "\255\0""#,
            "1",
        ),
        (
            r#"return select(2, pcall(function() cjson.decode("[1,]") end))"#,
            "user_script:1: Expected value but found T_ARR_END at character 4",
        ),
    ]);
}

#[test]
fn decoded_values_are_whole_however_many_or_deep() {
    let depth = "local depth = 0 while t do t, depth = t[1], depth + 1 end return depth";
    TestServer::start().client().check_scripts(&[
        (
            r#"local t = {} for i = 1, 2e4 do t[i] = {id = i, tags = {"\255" .. i, i % 2 == 0}} end
               for _, copy in ipairs({cjson.decode(cjson.encode(t)), (cmsgpack.unpack(cmsgpack.pack(t)))}) do
                 for i, it in ipairs(t) do
                   local tags = copy[i].tags
                   if copy[i].id ~= i or tags[1] ~= it.tags[1] or tags[2] ~= it.tags[2] then return i end
                 end
               end"#,
            "nil",
        ),
        (
            &format!(r#"local t = cjson.decode(("["):rep(1000) .. ("]"):rep(1000)) {depth}"#),
            "1000",
        ),
        (
            &format!(r#"local t = cmsgpack.unpack(("\145"):rep(999) .. "\144") {depth}"#),
            "1000",
        ),
        (r##"return select("#", cmsgpack.unpack(""))"##, "0"),
        (r##"return select("#", cmsgpack.unpack("\192\192"))"##, "2"),
        (
            r#"local json = cjson.new() json.decode_array_with_array_mt(true)
               local t = json.decode("[[], {}]")
               return {json.encode(t), (pcall(rawset, getmetatable(t), 1, 1))}"#,
            "[[[],{}], nil]",
        ),
    ]);
}

#[test]
fn cmsgpack_reports_the_first_fault_in_its_input() {
    let server = TestServer::start();
    let mut client = server.client();
    for (packed, fault) in [
        (r"\130\192\1", "table index is nil"),
        (r"\130\202\127\192\0\0\1", "table index is NaN"),
        (r"\130\203\127\248\0\0\0\0\0\0\1", "table index is NaN"),
        (r"\129\192", "user_script:1: Missing bytes in input."),
    ] {
        let reply = client.eval(&format!(r#"return cmsgpack.unpack("{packed}")"#));
        assert_eq!(reply, format!("ERR {fault}"));
    }
}

#[test]
fn cmsgpack_nests_as_deep_as_in_redis() {
    const IN_ARRAY: &str = "in function mp_decode_to_lua_array";
    const TOO_MANY: &str = "too many return values at once";
    let server = TestServer::start();
    let mut client = server.client();
    for (call, most, complaint) in [
        (r#"unpack(("\145"):rep(n) .. "\1")"#, 3999, IN_ARRAY),
        (r#"unpack(("\145"):rep(n) .. "\144")"#, 3998, IN_ARRAY),
        (r#"unpack(("\129\1"):rep(n) .. "\1")"#, 3999, TOO_MANY),
        (
            r#"unpack(("\129"):rep(n) .. ("\1"):rep(n + 1))"#,
            7997,
            TOO_MANY,
        ),
        (
            r#"unpack(("\1"):rep(7000) .. ("\145"):rep(n) .. "\1")"#,
            499,
            IN_ARRAY,
        ),
        (
            r#"unpack_limit(("\145"):rep(n) .. "\1", 1, 0)"#,
            3999,
            IN_ARRAY,
        ),
        (r#"unpack_limit(("\1"):rep(n), n)"#, 7998, "mp_unpack_full"),
    ] {
        let mut run = |n| client.eval(&format!("local n = {n} cmsgpack.{call} return 1"));
        assert_eq!(run(most), "1", "{call}");
        assert!(run(most + 1).contains(complaint), "{call}");
    }
}

#[test]
fn cjson_rounds_an_integer_only_past_its_precision() {
    TestServer::start().client().check_scripts(&[
        (
            "return cjson.encode({0, 1 / -math.huge, -7, 1e14 - 1, 1e14, -2^63})",
            "[0,-0,-7,99999999999999,1e+14,-9.2233720368548e+18]",
        ),
        (
            "cjson.encode_number_precision(3) return cjson.encode({999, -1234})",
            "[999,-1.23e+03]",
        ),
    ]);
}

#[test]
fn cmsgpack_packs_and_unpacks() {
    TestServer::start().client().check_scripts(&[
        (
            r#"return {cmsgpack.pack({1, -1, 300, 0.5}, {a = true}):byte(1, -1)}"#,
            "[148, 1, 255, 205, 1, 44, 202, 63, 0, 0, 0, 129, 161, 97, 195]",
        ),
        (
            r#"return {cmsgpack.unpack(cmsgpack.pack(2^53, -40000, {"a", {"b"}}))}"#,
            "[9007199254740992, -40000, [a, [b]]]",
        ),
        (r#"return {cmsgpack.unpack_one("\1\2\3", 1)}"#, "[2, 2]"),
        (
            r#"return {cmsgpack.unpack_limit("\1\2\3", 5, 1)}"#,
            "[-1, 2, 3]",
        ),
        (
            r#"return cmsgpack.unpack("\146\1")"#,
            "ERR user_script:1: Missing bytes in input.",
        ),
    ]);
}

#[test]
fn struct_packs_and_unpacks() {
    TestServer::start().client().check_scripts(&[
        (
            r#"return {struct.pack(">!2bh<I3s", 1, -2, 258, "a"):byte(1, -1)}"#,
            "[1, 0, 255, 254, 2, 1, 0, 97, 0]",
        ),
        (
            r#"return {struct.unpack("dLc0h", struct.pack("dLc0h", 7, 3, "abc", -5))}"#,
            "[7, abc, -5, 22]",
        ),
        (r#"return struct.size("!bd")"#, "16"),
        (
            r#"return struct.unpack("i", "abc")"#,
            "ERR user_script:1: bad argument #2 to 'unpack' (data string too short)",
        ),
    ]);
}

#[test]
fn bit_works_on_32_bits() {
    TestServer::start().client().check_scripts(&[
        (
            "return {bit.tobit(2^32 + 5), bit.bnot(0), bit.bxor(1, 3, 4)}",
            "[5, -1, 6]",
        ),
        (
            "return {bit.rshift(-1, 28), bit.arshift(-16, 2), bit.rol(1, 33)}",
            "[15, -4, 2]",
        ),
        (
            "return {bit.tohex(255), bit.tohex(255, -2), bit.tohex(1, -2^31)}",
            "[000000ff, FF, 00000001]",
        ),
    ]);
}

#[test]
fn a_seed_gives_the_numbers_that_redis_gives() {
    TestServer::start().client().check_scripts(&[(
        "math.randomseed(7) return {math.random(1000), math.random(5, 1000)}",
        "[267, 684]",
    )]);
}

#[test]
fn a_library_error_names_the_line_and_the_function_as_its_caller_knows_them() {
    TestServer::start().client().check_scripts(&[
        (
            r#"return {pcall(cjson.decode, "{")}"#,
            "[nil, Expected object key string but found T_END at character 2]",
        ),
        (
            r#"return {pcall(bit.band, "x")}"#,
            "[nil, bad argument #1 to '?' (number expected, got string)]",
        ),
        (
            "local parse = cjson.decode parse({})",
            "ERR user_script:1: bad argument #1 to 'parse' (string expected, got table)",
        ),
        (
            r#"return select(2, load(function() error("x") end)).err"#,
            "ERR user_script:1: x",
        ),
    ]);
}

#[test]
fn cjson_new_has_settings_of_its_own() {
    TestServer::start().client().check_scripts(&[(
        "cjson.encode_number_precision(5) \
         local short, plain = cjson.new(), cjson.new().new() short.encode_number_precision(2) \
         return {short.encode(1/3), cjson.encode(1/3), plain.encode(1/3)}",
        "[0.33, 0.33333, 0.33333333333333]",
    )]);
}

#[test]
fn a_seed_and_cjsons_settings_outlast_their_script() {
    let server = TestServer::start();
    (server.client()).eval("math.randomseed(7) cjson.encode_number_precision(2)");
    server.client().check_scripts(&[(
        "return {math.random(1000), cjson.encode(1/3)}",
        "[267, 0.33]",
    )]);
}

#[test]
fn odd_arguments_are_taken_as_in_redis() {
    TestServer::start().client().check_scripts(&[
        (
            "return cjson.encode({[2^40] = 1})",
            r#"{"1099511627776":1}"#,
        ),
        (r#"return cjson.decode("[0x1.8p4, 0x1p1]")"#, "[24, 2]"),
        ("math.randomseed(1) return math.random(1, 1e10)", "58701509"),
        (r#"return {struct.unpack("c1c0\0b", "1ab")}"#, "[a, 3]"),
        (
            "cjson.encode_max_depth(1, 2)",
            "ERR user_script:1: bad argument #2 to 'encode_max_depth' (found too many arguments)",
        ),
        (
            r#"cjson.encode_keep_buffer("null")"#,
            "ERR user_script:1: bad argument #1 to 'encode_keep_buffer' (invalid option 'null')",
        ),
        (
            "bit:band(1)",
            "ERR user_script:1: calling 'band' on bad self (number expected, got table)",
        ),
        (
            r#"cjson.decode_array_with_array_mt(true) getmetatable(cjson.decode("[]")).x = 1"#,
            "ERR user_script:1: Attempt to modify a readonly table",
        ),
    ]);
}
