-- Builds the world that scripts see. This file alone runs with Lua's real globals.

local native = ...
local check, must_end, plain, locate = native.check, native.must_end, native.plain, native.locate
local error, type, xpcall = error, type, xpcall

-- `freeze` makes a table read-only, and `forceset` alone can then change it. These two, `guarded`
-- and `packed` are from lbaselib.c and lbridge.c in vendor/lua.
local forceset, freeze = forceset, freeze

local missing_is_error = freeze({
  __index = function(_, name)
    if type(name) ~= "string" and type(name) ~= "number" then
      error("Second argument to luaProtectedTableError must be a string or number", 2)
    end
    name = tostring(name):match("%Z*")
    error("Script attempted to access nonexistent global variable '" .. name .. "'", 2)
  end,
})

local function strict(fields)
  return freeze(setmetatable(fields, missing_is_error))
end

local globals = {}
globals._G = globals

for name in ([[_VERSION assert collectgarbage error gcinfo getmetatable ipairs loadstring next
    pairs rawequal rawget rawset select setmetatable tonumber tostring type unpack]]):gmatch("%S+") do
  globals[name] = _G[name]
end

-- Every way to catch an error checks whether the script must end, and turns an error from Rust
-- into the string or table that scripts expect.

local function caught(failure)
  check()
  return plain(failure)
end

local function caught_as_text(failure)
  failure = caught(failure)
  local text = type(failure) == "table" and rawget(failure, "err")
  return (type(text) == "string" or type(text) == "number") and text or failure
end

local function guard_handler(handler)
  return function(failure)
    -- The hook is off while its own error is handled, so nothing could end that handler.
    if must_end() then return failure end
    return handler(plain(failure))
  end
end

globals.pcall = guarded(pcall, caught_as_text)
globals.xpcall = guarded(xpcall, caught, guard_handler)
globals.load = guarded(load, caught)
coroutine.resume = guarded(coroutine.resume, caught)

-- The libraries.

for _, name in ipairs({ "call", "pcall", "acl_check_cmd" }) do
  native.redis[name] = packed(native.redis[name])
end
math.random, math.randomseed = native.random.random, native.random.randomseed

for name, library in pairs({
  bit = native.bit,
  cjson = native.cjson,
  cmsgpack = native.cmsgpack,
  coroutine = coroutine,
  math = math,
  os = { clock = os.clock },
  redis = native.redis,
  string = string,
  struct = native.struct,
  table = table,
}) do
  globals[name] = freeze(library)
end

freeze(getmetatable(""))
strict(globals)

-- A library's own code can only register functions, so its globals change once it has loaded.
local loading_globals = strict({ redis = strict(native.loading_redis) })
local library_scope = {}
local environment = native.is_for_scripts and globals or freeze(setmetatable({}, library_scope))

-- All code that is compiled from now on gets this environment.
setfenv(0, environment)

-- The ways in. Each returns true and a result, or false and what `locate` made of the error.

local exports = {}

function exports.run_script(body, keys, args)
  forceset(globals, "KEYS", keys)
  forceset(globals, "ARGV", args)
  local succeeded, result = xpcall(body, locate)
  forceset(globals, "KEYS", nil)
  forceset(globals, "ARGV", nil)
  return succeeded, result
end

function exports.run_function(body, keys, args)
  library_scope.__index = globals
  return xpcall(function() return body(keys, args) end, locate)
end

function exports.run_library(body)
  library_scope.__index = loading_globals
  return xpcall(body, locate)
end

return exports
