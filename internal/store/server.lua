-- Each call of a store on Valkey or Redis is one run of this script, so replicas never see half of a change. The server's
-- clock is the only one. All keys begin with KEYS[1]:
--
--   :version          of the format
--   :record:OWNER:ID  a hash of the parts, and of "parent" with an id or nothing. The server expires it.
--   :used             every OWNER:ID, scored by its last use in microseconds
--   :sizes            a hash of their sizes, which outlives an expired record until it has been taken off :bytes
--   :bytes            the sum of the sizes
--
-- The reply is a status, the sum, and then what the operation returns.
local prefix = KEYS[1]
local version, limit, lifetime, operation, owner = ARGV[1], tonumber(ARGV[2]), ARGV[3], ARGV[4], ARGV[5]
local first_argument = 6
local used, sizes, bytes = prefix .. ':used', prefix .. ':sizes', prefix .. ':bytes'

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]

local function name_of(id) return owner .. ':' .. id end
local function record(name) return prefix .. ':record:' .. name end
local function size_of(name) return tonumber(redis.call('HGET', sizes, name) or 0) end
local function total() return tonumber(redis.call('GET', bytes) or 0) end

-- parent_of is false if there is no such record, and '' if it continues none.
local function parent_of(id) return redis.call('HGET', record(name_of(id)), 'parent') end

local function remove(name)
  redis.call('DECRBY', bytes, size_of(name))
  redis.call('HDEL', sizes, name)
  redis.call('ZREM', used, name)
  return redis.call('DEL', record(name))
end

-- use marks records as used, and those that they continue as used later. It returns the ids of them all.
local function use(ids)
  local oldest_first, seen = {}, {}
  for _, id in ipairs(ids) do
    local chain = {}
    while id ~= '' and not seen[id] do
      local parent = parent_of(id)
      if not parent then break end
      seen[id], chain[#chain + 1] = true, id
      id = parent
    end
    for i = #chain, 1, -1 do oldest_first[#oldest_first + 1] = chain[i] end
  end
  local latest = redis.call('ZRANGE', used, -1, -1, 'WITHSCORES')[2] or 0
  local start = math.max(now, latest + 1) -- the order holds even if the clock is set back
  for i, id in ipairs(oldest_first) do
    redis.call('ZADD', used, string.format('%.0f', start + #oldest_first - i), name_of(id))
    redis.call('PEXPIRE', record(name_of(id)), lifetime)
  end
  return oldest_first
end

local operations = {}

function operations.check() return 'ok' end

-- put takes the id, the parent, the size, and each part's name and content. Sent twice, it counts once.
function operations.put(id, parent, size, ...)
  local whole, earlier = tonumber(size), parent
  while earlier ~= '' do
    whole = whole + size_of(name_of(earlier))
    earlier = parent_of(earlier)
    if not earlier then return 'no parent' end
  end
  if whole > limit then return 'too large' end

  local name = name_of(id)
  redis.call('HSET', record(name), 'parent', parent, ...)
  redis.call('INCRBY', bytes, size - size_of(name))
  redis.call('HSET', sizes, name, size)
  use({id})
  while total() > limit do
    local oldest = redis.call('ZRANGE', used, 0, 0)[1]
    if oldest == name then -- only this conversation is left, so the server has evicted a part of the accounts
      redis.call('SET', bytes, whole)
      break
    end
    remove(oldest)
  end
  return 'ok'
end

-- get takes a query as JSON. For each record it returns the id, the parent and the parts.
function operations.get(json)
  local query = cjson.decode(json)
  local with_earlier = use(query.IDs)
  local found = {}
  for _, id in ipairs(query.Earlier and with_earlier or query.IDs) do
    local fields = redis.call('HMGET', record(name_of(id)), 'parent', unpack(query.Parts))
    if fields[1] then found[#found + 1] = {id, unpack(fields)} end
  end
  return 'ok', found
end

function operations.delete(id)
  return remove(name_of(id)) == 1 and 'ok' or 'not found'
end

local found_version = redis.call('GET', prefix .. ':version')
if not found_version then
  redis.call('SET', prefix .. ':version', version)
elseif found_version ~= version then
  return {'other format', 0, found_version}
end

-- A few at a time, so that no call holds up the server after a quiet night.
local expired_before = string.format('%.0f', now - lifetime * 1000)
for _, name in ipairs(redis.call('ZRANGEBYSCORE', used, '-inf', expired_before, 'LIMIT', 0, 100)) do remove(name) end

local status, result = operations[operation](unpack(ARGV, first_argument))
return {status, total(), result or {}}
