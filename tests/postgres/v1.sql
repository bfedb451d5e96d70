-- Version 1 of the tables, with one zone.
CREATE TABLE arborway_version AS SELECT 1 AS version;
CREATE TABLE arborway_checkpoints (id bigint PRIMARY KEY, zone text NOT NULL, stamp bytea NOT NULL, bytes bytea NOT NULL);
CREATE TABLE arborway_zones (zone text PRIMARY KEY, revision bigint NOT NULL, state text NOT NULL, checkpoint bigint);
INSERT INTO arborway_checkpoints VALUES (-7, '%54he%20%4beep', '\x00000000000000030000000000000002', '\x41524257434b5054010000001e00000000000000030000000000000002000000000000005802000000000000776f6c766573c6ff115c');
INSERT INTO arborway_zones VALUES ('%54he%20%4beep', 41, '{"stamp":{"epoch":3,"serial":2},"holder":{"owner":340282366920938463463374607431768211455,"advert":"ws://a","expires":99999999999999},"standby":null,"offered":false,"saved":{"stamp":{"epoch":3,"serial":2},"frame":600}}', -7);
