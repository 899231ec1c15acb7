-- One turn of a job queue, in BullMQ's style: add a job, then take the oldest and finish it.
-- KEYS: wait, active, completed, events, meta. ARGV: the jobs' key prefix, data as JSON, the time.

local wait, active, completed, events, meta = unpack(KEYS)
local prefix, data, now = ARGV[1], ARGV[2], tonumber(ARGV[3])
local call = redis.call

local function as_table(fields)
  local result = {}
  for i = 1, #fields, 2 do result[fields[i]] = fields[i + 1] end
  return result
end

local function add(options)
  local id = call("HINCRBY", meta, "id", 1)
  local fields = { "name", "email", "data", data, "opts", cjson.encode(options), "timestamp", now }
  for _, name in ipairs({ "delay", "priority" }) do
    table.insert(fields, name)
    table.insert(fields, options[name] or 0)
  end
  call("HSET", prefix .. id, unpack(fields))
  call("LPUSH", wait, id)
  call("XADD", events, "MAXLEN", "~", options.events, "*", "event", "waiting", "jobId", id)
end

local function finish(id, options)
  local key = prefix .. id
  local job = as_table(call("HGETALL", key))
  local payload, attempts = cjson.decode(job.data), cjson.decode(job.opts).attempts
  local result = cmsgpack.pack({ to = payload.to, items = #payload.items, left = attempts - 1 })
  call("HSET", key, "returnvalue", result, "finishedOn", now + id)
  call("LREM", active, -1, id)
  call("ZADD", completed, now + id, id)
  call("XADD", events, "MAXLEN", "~", options.events, "*", "event", "completed", "jobId", id)
  for _, old in ipairs(call("ZREVRANGE", completed, options.keep, -1)) do
    call("DEL", prefix .. old, prefix .. old .. ":logs")
    call("ZREM", completed, old)
  end
  return { id, job.name, job.data, job.opts }
end

local options = cmsgpack.unpack(call("HGET", meta, "options"))
add(options)
return finish(call("RPOPLPUSH", wait, active), options)
