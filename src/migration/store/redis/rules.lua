-- The lease rules of `rules.rs`, for Redis to run as one atomic step.
--
-- Seats are keys that the server expires. Stamps and frames are text, since Lua's numbers cannot
-- hold 64 bits: a serial is padded to 20 digits, so that it sorts.
--
-- A server that is out of memory refuses a script only at its first write, so no command is left
-- half done. It always allows PEXPIRE, so a lease outlasts a full server.

local zone, holder, standby, checkpoint = unpack(KEYS)
local command, owner, ttl, epoch, serial, frame, data = unpack(ARGV)
local FORMAT, NO_SERIAL = '1', '00000000000000000000'

local function get(key, field)
  return redis.call('HGET', key, field)
end

local format = get(zone, 'format')
if format and format ~= FORMAT then
  return redis.error_reply('FORMAT ' .. format)
end

local function stamp()
  return get(zone, 'epoch') or '0', get(zone, 'serial') or NO_SERIAL
end

local function is_lease()
  return get(holder, 'owner') == owner and stamp() == epoch
end

local function passes_fence()
  return is_lease() and serial > select(2, stamp())
end

-- An offer is its stamp, kept in the standby's seat: it lapses with that seat, and any later
-- fenced command or epoch leaves it behind.
local function is_offered()
  return redis.call('EXISTS', holder) == 1
    and get(standby, 'offer') == table.concat({ stamp() }, ' ')
end

local function sit(seat, advert)
  redis.call('HSET', seat, 'owner', owner, 'advert', advert)
  redis.call('PEXPIRE', seat, ttl)
end

local function leave(seat)
  if get(seat, 'owner') == owner then
    redis.call('DEL', seat)
  end
end

local function begin_epoch(advert)
  redis.call('HINCRBY', zone, 'epoch', 1)
  redis.call('HSET', zone, 'format', FORMAT, 'serial', NO_SERIAL)
  leave(standby)
  sit(holder, advert)
end

if command == 'claim' then
  if not get(holder, 'owner') then
    begin_epoch(data)
  elseif get(holder, 'owner') == owner then
    redis.call('PEXPIRE', holder, ttl)
  elseif not get(standby, 'owner') then
    sit(standby, data)
  elseif get(standby, 'owner') == owner and not is_offered() then
    redis.call('PEXPIRE', standby, ttl)
  end
elseif command == 'renew' and is_lease() then
  redis.call('PEXPIRE', holder, ttl)
elseif command == 'write' and passes_fence() then
  redis.call('SET', checkpoint, data)
  redis.call('HSET', zone, 'serial', serial,
    'saved_epoch', epoch, 'saved_serial', serial, 'saved_frame', frame)
elseif command == 'offer' and passes_fence() then
  redis.call('HSET', zone, 'serial', serial)
  if get(standby, 'owner') then
    redis.call('HSET', standby, 'offer', epoch .. ' ' .. serial)
    redis.call('PEXPIRE', standby, ttl)
  end
elseif command == 'withdraw' and passes_fence() then
  if is_offered() then
    redis.call('DEL', standby)
  end
  redis.call('HSET', zone, 'serial', serial)
elseif command == 'accept' then
  if is_offered() and get(standby, 'owner') == owner
      and get(standby, 'offer') == epoch .. ' ' .. serial then
    begin_epoch(get(standby, 'advert'))
  elseif get(holder, 'owner') == owner then
    redis.call('PEXPIRE', holder, ttl)
  end
elseif command == 'leave' then
  leave(holder)
  leave(standby)
end

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function describe(seat)
  return get(seat, 'owner')
    and { get(seat, 'owner'), get(seat, 'advert'), now + redis.call('PTTL', seat) }
end

return {
  { stamp() },
  describe(holder),
  describe(standby),
  is_offered() and 1 or 0,
  get(zone, 'saved_frame')
    and redis.call('HMGET', zone, 'saved_epoch', 'saved_serial', 'saved_frame'),
}
