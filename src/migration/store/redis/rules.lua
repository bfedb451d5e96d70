-- The lease rules of `rules.rs`, for Redis to run as one atomic step.
--
-- Seats are keys that the server expires. Stamps and frames are text, since Lua's numbers cannot
-- hold 64 bits: a serial is padded to 20 digits, so that it sorts.
--
-- Redis does not undo a script that fails, so no call may fail after the first write:
-- - Everything is read first, which finds a key of the wrong type or a read that is not allowed.
-- - Before it takes a seat, a user tries every other command that a host needs on a spare key.
-- - A server that is out of memory refuses a script only at its first write. It always allows
--   PEXPIRE, so a lease outlasts a full server.

local zone_key, holder_key, standby_key, checkpoint_key, upload_key = unpack(KEYS)
local command, owner, ttl, epoch, serial, frame, data = unpack(ARGV)
local FORMAT, NO_SERIAL = '1', '00000000000000000000'

-- Redis's own error would not name the call.
local function call(name, ...)
  local reply = redis.pcall(name, ...)
  if type(reply) == 'table' and reply.err then
    error('FAILED ' .. name .. ': ' .. reply.err, 0)
  end
  return reply
end

local now, zone, holder, standby

local function read_seat(key)
  local fields = call('HMGET', key, 'owner', 'advert', 'offer')
  return { owner = fields[1], advert = fields[2], offer = fields[3], left = call('PTTL', key) }
end

local function read()
  local fields = call('HMGET', zone_key,
    'format', 'epoch', 'serial', 'saved_epoch', 'saved_serial', 'saved_frame')
  if fields[1] and fields[1] ~= FORMAT then
    error('FORMAT ' .. fields[1], 0)
  end
  zone = {
    epoch = fields[2] or '0',
    serial = fields[3] or NO_SERIAL,
    saved = fields[6] and { unpack(fields, 4) },
  }
  holder, standby = read_seat(holder_key), read_seat(standby_key)
end

local function is_lease()
  return holder.owner == owner and zone.epoch == epoch
end

local function passes_fence()
  return is_lease() and serial > zone.serial
end

-- An offer is its stamp, kept in the standby's seat: it lapses with that seat, and any later
-- fenced command or epoch leaves it behind.
local function is_offered()
  return holder.owner and standby.offer == zone.epoch .. ' ' .. zone.serial
end

local function try_commands()
  call('DEL', upload_key)
  local are_allowed, cause = pcall(function()
    call('PEXPIRE', upload_key, 1)
    call('HSET', upload_key, 'n', 0)
    call('HINCRBY', upload_key, 'n', 1)
    call('SET', upload_key, '')
    call('SETRANGE', upload_key, 0, '')
    call('GET', upload_key)
    call('PERSIST', upload_key)
    call('RENAME', upload_key, upload_key)
  end)
  call('DEL', upload_key)
  if not are_allowed then
    error(cause, 0)
  end
end

local function sit(seat_key, advert)
  call('HSET', seat_key, 'owner', owner, 'advert', advert)
  call('PEXPIRE', seat_key, ttl)
end

local function begin_epoch(advert)
  try_commands()
  call('HINCRBY', zone_key, 'epoch', 1)
  call('HSET', zone_key, 'format', FORMAT, 'serial', NO_SERIAL)
  if standby.owner == owner then
    call('DEL', standby_key)
  end
  sit(holder_key, advert)
end

local function note_checkpoint()
  call('HSET', zone_key, 'serial', serial,
    'saved_epoch', epoch, 'saved_serial', serial, 'saved_frame', frame)
end

-- This is nearly every call, so it spares the second reading.
local function renew(seat, seat_key)
  call('PEXPIRE', seat_key, ttl)
  seat.left = tonumber(ttl)
  return seat.left == 0
end

-- Says whether the state must be read again.
local function carry_out()
  if command == 'claim' and not holder.owner then
    begin_epoch(data)
  elseif command == 'accept' and is_offered() and standby.owner == owner
      and standby.offer == epoch .. ' ' .. serial then
    begin_epoch(standby.advert)
  elseif (command == 'claim' or command == 'accept') and holder.owner == owner
      or command == 'renew' and is_lease() then
    return renew(holder, holder_key)
  elseif command == 'claim' and not standby.owner then
    try_commands()
    sit(standby_key, data)
  elseif command == 'claim' and standby.owner == owner and not is_offered() then
    return renew(standby, standby_key)
  elseif command == 'write' and passes_fence() then
    call('SET', checkpoint_key, data)
    note_checkpoint()
  elseif command == 'write-uploaded' and passes_fence() then
    -- A key that was lost on the way, and made again by a later piece, has no expiry.
    if call('PTTL', upload_key) < 0 then
      error('TRYAGAIN part of the checkpoint was lost on the server', 0)
    end
    call('PERSIST', upload_key)
    call('RENAME', upload_key, checkpoint_key)
    note_checkpoint()
  elseif command == 'offer' and passes_fence() then
    call('HSET', zone_key, 'serial', serial)
    if standby.owner then
      call('HSET', standby_key, 'offer', epoch .. ' ' .. serial)
      call('PEXPIRE', standby_key, ttl)
    end
  elseif command == 'withdraw' and passes_fence() then
    if is_offered() then
      call('DEL', standby_key)
    end
    call('HSET', zone_key, 'serial', serial)
  elseif command == 'leave' and (holder.owner == owner or standby.owner == owner) then
    call('DEL', holder.owner == owner and holder_key or standby_key)
  else
    return false
  end
  return true
end

local function describe(seat)
  return seat.owner and { seat.owner, seat.advert, now + seat.left }
end

local is_done, cause = pcall(function()
  local time = call('TIME')
  now = time[1] * 1000 + math.floor(time[2] / 1000)
  read()
  if carry_out() then
    read()
  end
end)
if not is_done then
  return redis.error_reply(cause)
end

return {
  { zone.epoch, zone.serial },
  describe(holder),
  describe(standby),
  is_offered() and 1 or 0,
  zone.saved,
}
