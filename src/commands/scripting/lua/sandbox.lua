-- Builds the world that scripts see. This file alone runs with Lua's real globals.

local native = ...
local check, must_end, plain, locate = native.check, native.must_end, native.plain, native.locate
local error, pcall, type, xpcall = error, pcall, type, xpcall

-- Whole collections, each time the heap doubles. Lua 5.1's incremental steps fall behind large
-- strings, whose garbage would count against the memory limit.
collectgarbage("setstepmul", 0)

-- Read-only tables: a script gets an empty view, which looks fields up in the real table.

local READ_ONLY = "Attempt to modify a readonly table"
local behind = {}

local function refuse_write()
  error(READ_ONLY, 2)
end

local function view_of(real)
  local view = {}
  local metatable = { __index = real, __newindex = refuse_write, __metatable = false }
  behind[view] = real
  return setmetatable(view, metatable), metatable
end

local function strict(real)
  return setmetatable(real, {
    __index = function(_, name)
      error("Script attempted to access nonexistent global variable '" .. tostring(name) .. "'", 2)
    end,
  })
end

local globals = {}
local environment, environment_metatable = view_of(globals)
globals._G = environment

for name in ([[_VERSION assert error gcinfo getmetatable ipairs next rawequal select tonumber
    tostring type]]):gmatch("%S+") do
  globals[name] = _G[name]
end

-- These go round metatables, so they have to know about views.

local insert, pairs, rawget, rawset, setmetatable = table.insert, pairs, rawget, rawset, setmetatable

function globals.rawget(target, key)
  return rawget(behind[target] or target, key)
end

function globals.rawset(target, key, value)
  if behind[target] then error(READ_ONLY, 0) end
  return rawset(target, key, value)
end

function globals.setmetatable(target, ...)
  if behind[target] then error(READ_ONLY, 0) end
  return setmetatable(target, ...)
end

function table.insert(target, ...)
  if behind[target] then error(READ_ONLY, 0) end
  return insert(target, ...)
end

function globals.pairs(target)
  if not behind[target] then return pairs(target) end
  local copy = {}
  for key, value in pairs(behind[target]) do copy[key] = value end
  return pairs(copy)
end

-- Every way to catch an error checks whether the script must end, and turns an error from Rust
-- into the string or table that scripts expect.

local function caught(succeeded, ...)
  if succeeded then return true, ... end
  check()
  return false, plain((...))
end

local function caught_as_text(succeeded, ...)
  if succeeded then return true, ... end
  local _, failure = caught(false, ...)
  return false, type(failure) == "table" and rawget(failure, "err") or failure
end

function globals.pcall(...)
  return caught_as_text(pcall(...))
end

function globals.xpcall(body, handler)
  return caught(xpcall(body, function(failure)
    -- The hook is off while its own error is handled, so nothing could end that handler.
    if must_end() then return failure end
    return handler(plain(failure))
  end))
end

local create, resume, wrap = coroutine.create, coroutine.resume, coroutine.wrap

function coroutine.resume(...)
  return caught(resume(...))
end

-- Each coroutine counts its instructions afresh, so a tree of short ones would escape the hook.
function coroutine.create(body)
  check()
  return create(body)
end

function coroutine.wrap(body)
  check()
  return wrap(body)
end

-- Code is loaded from source only, and into the same sandbox.

function globals.loadstring(code, name)
  if type(code) ~= "string" then
    error("bad argument #1 to 'loadstring' (string expected, got " .. type(code) .. ")", 2)
  end
  return native.compile(code, tostring(name or code:sub(1, 80)), environment)
end

function globals.load(reader, name)
  local pieces = {}
  for piece in function() return reader() end do
    if piece == "" then break end
    pieces[#pieces + 1] = piece
  end
  return globals.loadstring(table.concat(pieces), name or "=(load)")
end

string.dump = nil

-- The collector's settings would outlast the script, so they stay as they are.
function globals.collectgarbage(option, ...)
  if option == "stop" or option == "setpause" or option == "setstepmul" then return 0 end
  return collectgarbage(option, ...)
end

-- Lua 5.1's unpack overflows an int on a huge range.

local tonumber, unpack = tonumber, unpack

local function is_huge(index)
  index = index and tonumber(index) or 0
  return not (index > -2 ^ 30 and index < 2 ^ 30)
end

function globals.unpack(list, first, last)
  if first and (is_huge(first) or is_huge(last)) then error("too many results to unpack", 2) end
  return unpack(list, first, last)
end

-- Its pattern matcher recurses on the C stack for each quantifier, with no limit.

local MAX_QUANTIFIERS = 5000
local find, gmatch, gsub, match = string.find, string.gmatch, string.gsub, string.match

local function check_pattern(pattern)
  if type(pattern) == "string" and #pattern > MAX_QUANTIFIERS
      and select(2, gsub(pattern, "[?*+-]", "")) > MAX_QUANTIFIERS then
    error("pattern too complex", 3)
  end
end

function string.find(text, pattern, start, is_plain)
  if not is_plain then check_pattern(pattern) end
  return find(text, pattern, start, is_plain)
end

function string.gmatch(text, pattern)
  check_pattern(pattern)
  return gmatch(text, pattern)
end

function string.gsub(text, pattern, ...)
  check_pattern(pattern)
  return gsub(text, pattern, ...)
end

function string.match(text, pattern, start)
  check_pattern(pattern)
  return match(text, pattern, start)
end

string.gfind = string.gmatch

-- The libraries.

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
  globals[name] = view_of(library)
end

getmetatable("").__metatable = view_of({ __index = globals.string })
strict(globals)

-- The ways in. Each returns true and a result, or false and what `locate` made of the error.

local exports = { environment = environment }

function exports.run_script(body, keys, args)
  globals.KEYS, globals.ARGV = keys, args
  local succeeded, result = xpcall(body, locate)
  globals.KEYS, globals.ARGV = nil, nil
  return succeeded, result
end

function exports.run_function(body, keys, args)
  environment_metatable.__index = globals
  return xpcall(function() return body(keys, args) end, locate)
end

-- A library's own code can only register functions.
local loading_globals = strict({ redis = view_of(strict(native.loading_redis)) })

function exports.run_library(body)
  environment_metatable.__index = loading_globals
  return xpcall(body, locate)
end

return exports
