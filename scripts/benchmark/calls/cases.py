"""The calls to measure, one to a line. Each runs at both sizes, on the keys of scenes.py.

{i}      the call's number in its pipeline
{m}      the number of an element that exists, another for each call
{n}      how many elements a collection has; {half} is half of that
{value}  64 bytes; {text} is as long as the key `string`
{bits}   the number of a bit in that key
{cursor} where the call before left off, for a SCAN with COUNT 100
tmp:{i}  a key that does not exist yet
@key     a fresh copy of a key: a small one for each call, or a large one for each pipeline
@@key    a fresh copy for each call at both sizes
%key     the key's DUMP payload
a ; b    several commands that count as one call
"""

STRINGS = """
APPEND @string {value}
DECR counter
DECRBY counter 5
DELEX @@short IFEQ {value}
DELIFEQ @@short {value}
DIGEST string
GET string
GETDEL @@string
GETEX string EX 3600
GETRANGE string 10 40
GETSET @string {text}
INCR counter
INCRBY counter 5
INCRBYFLOAT float 0.25
INCREX counter BYINT 5 EX 3600
LCS prose verse
LCS prose verse IDX
MGET key:1 key:2 key:3 key:4 key:5 key:6 key:7 key:8 key:9 key:10
MSET key:1 {value} key:2 {value} key:3 {value} key:4 {value} key:5 {value}
MSETEX 2 key:1 {value} key:2 {value} EX 3600
MSETNX tmp:{i} {text}
PSETEX tmp:{i} 3600000 {text}
SET tmp:{i} {text}
SET @string {text} XX GET
SETEX tmp:{i} 3600 {text}
SETNX tmp:{i} {text}
SETRANGE @string 10 hello
STRLEN string
SUBSTR string 0 -1
BITCOUNT bitmap
BITCOUNT string 5 -5 BIT
BITFIELD @string INCRBY u8 {bits} 1 GET i16 0
BITFIELD_RO string GET u8 {bits}
BITOP AND tmp:0 string zeros
BITOP XOR tmp:0 string zeros string
BITOP NOT tmp:0 string
BITPOS zeros 1
GETBIT string {bits}
SETBIT @string {bits} 1
PFADD @visitors new:{i}
PFCOUNT visitors
PFCOUNT visitors buyers
PFMERGE tmp:0 visitors buyers
"""

KEYS = """
COPY string tmp:{i}
COPY hash tmp:{i}
COPY list tmp:{i}
COPY set tmp:{i}
COPY zset tmp:{i}
COPY stream tmp:{i}
DEL @@short
DEL @@hash
DEL @@zset
DUMP string
DUMP hash
DUMP list
DUMP set
DUMP zset
DUMP stream
EXISTS key:{m}
EXPIRE key:{m} 3600
EXPIREAT key:{m} 4000000000
EXPIRETIME key:{m}
KEYS *
KEYS key:1*5
MOVE @@short 1 ; SELECT 1 ; DEL tmp:{i} ; SELECT 0
OBJECT ENCODING hash
OBJECT IDLETIME hash
OBJECT REFCOUNT hash
PERSIST @@expiring
PEXPIRE key:{m} 3600000
PEXPIREAT key:{m} 4000000000000
PEXPIRETIME key:{m}
PTTL expiring
RANDOMKEY
RENAME hash moved ; RENAME moved hash
RENAMENX string moved ; RENAMENX moved string
RESTORE tmp:{i} 0 %string
RESTORE tmp:{i} 0 %hash
RESTORE tmp:{i} 0 %list
RESTORE tmp:{i} 0 %set
RESTORE tmp:{i} 0 %zset
RESTORE tmp:{i} 0 %stream
SCAN 0
SCAN {cursor} COUNT 100
SCAN 0 MATCH key:1* COUNT 1000
SORT integers
SORT integers BY key:* ALPHA GET key:* LIMIT 0 10
SORT_RO list ALPHA DESC
TOUCH key:{m}
TTL expiring
TYPE hash
UNLINK @@short
"""

HASHES = """
HDEL @hash m{m}
HEXISTS hash m{m}
HEXPIRE @hash 3600 FIELDS 1 m{m}
HEXPIREAT @hash 4000000000 FIELDS 1 m{m}
HEXPIRETIME sessions FIELDS 1 m{m}
HGET hash m{m}
HGETALL hash
HGETDEL @hash FIELDS 1 m{m}
HGETEX @sessions EX 3600 FIELDS 1 m{m}
HINCRBY @hash count 1
HINCRBYFLOAT @hash count 0.25
HKEYS hash
HLEN hash
HMGET hash m1 m{m} m{n} missing
HMSET @hash m1 one m{m} two new:{i} three
HPERSIST @sessions FIELDS 1 m{m}
HPEXPIRE @sessions 3600000 FIELDS 1 m{m}
HPEXPIREAT @sessions 4000000000000 FIELDS 1 m{m}
HPEXPIRETIME sessions FIELDS 1 m{m}
HPTTL sessions FIELDS 1 m{m}
HRANDFIELD hash
HRANDFIELD hash {half} WITHVALUES
HSCAN hash 0
HSET @hash m{m} {value}
HSETEX @sessions EX 3600 FIELDS 1 new:{i} {value}
HSETNX @hash new:{i} {value}
HSTRLEN hash m{m}
HTTL sessions FIELDS 1 m{m}
HVALS hash
"""

LISTS = """
BLMOVE list list LEFT RIGHT 1 ; BLMOVE list list RIGHT LEFT 1
BLMPOP 1 1 @list LEFT COUNT 5
BLPOP @list 1
BRPOP @list 1
BRPOPLPUSH @list other 1 ; DEL other
LINDEX list {half}
LINSERT @list BEFORE m{m} new
LLEN list
LMOVE list list LEFT RIGHT ; LMOVE list list RIGHT LEFT
LMPOP 1 @list RIGHT COUNT 5
LPOP @list
LPOS list m{n}
LPOS list m1 RANK -1 COUNT 0
LPUSH @list {value}
LPUSHX @list {value}
LRANGE list 0 -1
LREM @list 0 m{m}
LREM @list -1 m{m}
LSET @list {half} {value}
LTRIM @list 1 -1
LTRIM @@list 0 {half}
RPOP @list
RPOPLPUSH @list other ; DEL other
RPUSH @list {value}
RPUSHX @list {value}
"""

SETS = """
SADD @set new:{i}
SADD @integers -{i}1
SCARD set
SDIFF set evens
SDIFFSTORE tmp:0 set evens
SINTER set evens
SINTER integers integers
SINTERCARD 2 set evens
SINTERSTORE tmp:0 set evens
SISMEMBER set m{m}
SMEMBERS set
SMEMBERS integers
SMISMEMBER set m1 m{m} m{n} missing
SMOVE set evens m1 ; SMOVE evens set m1
SPOP @set
SPOP @@set {half}
SRANDMEMBER set
SRANDMEMBER set {half}
SREM @set m{m}
SSCAN set 0
SUNION set evens
SUNIONSTORE tmp:0 set evens
"""

SORTED_SETS = """
BZMPOP 1 1 @zset MIN COUNT 5
BZPOPMAX @zset 1
BZPOPMIN @zset 1
ZADD @zset {m}.5 new:{i}
ZADD @ties 0 m{m}:new
ZCARD zset
ZCOUNT zset 2 {half}
ZDIFF 2 zset evens
ZDIFFSTORE tmp:0 2 zset evens
ZINCRBY @zset 2.5 m{m}
ZINTER 2 zset ties WITHSCORES
ZINTERCARD 2 zset ties
ZINTERSTORE tmp:0 2 zset ties
ZLEXCOUNT ties [m2 [m{m}
ZMPOP 1 @zset MAX COUNT 5
ZMSCORE zset m1 m{m} m{n} missing
ZPOPMAX @zset
ZPOPMIN @zset
ZRANDMEMBER zset
ZRANDMEMBER zset {half} WITHSCORES
ZRANGE zset 0 -1
ZRANGE zset 0 -1 WITHSCORES
ZRANGEBYLEX ties [m{m} + LIMIT 0 10
ZRANGEBYSCORE zset {m} +inf LIMIT 0 10
ZRANGESTORE tmp:0 zset 0 {half}
ZRANK zset m{m}
ZRANK ties m{m}
ZREM @zset m{m}
ZREM @ties m{m}
ZREMRANGEBYLEX @@ties - [m5
ZREMRANGEBYRANK @@zset 0 {half}
ZREMRANGEBYSCORE @zset {m} {m}
ZREVRANGE zset 0 9 WITHSCORES
ZREVRANGEBYLEX ties [m{m} - LIMIT 0 10
ZREVRANGEBYSCORE zset {m} -inf LIMIT 0 10
ZREVRANK zset m{m}
ZSCAN zset 0
ZSCORE zset m{m}
ZUNION 2 zset ties WITHSCORES
ZUNIONSTORE tmp:0 2 zset ties
GEOADD @places 13.4 52.5 new:{i}
GEODIST places m1 m{m}
GEOHASH places m{m}
GEOPOS places m{m}
GEORADIUS places 13.5 52.5 20 km
GEORADIUS_RO places 13.5 52.5 20 km WITHDIST WITHCOORD
GEORADIUSBYMEMBER places m{m} 2 km
GEORADIUSBYMEMBER_RO places m{m} 20 km COUNT 5 ANY
GEOSEARCH places FROMLONLAT 13.5 52.5 BYRADIUS 200 km ASC COUNT 10
GEOSEARCH places FROMMEMBER m{m} BYBOX 10 10 km
GEOSEARCHSTORE tmp:0 places FROMLONLAT 13.5 52.5 BYRADIUS 20 km
"""

STREAMS = """
XACK @stream busy {m}-0
XACKDEL @stream busy IDS 1 {m}-0
XADD @stream * field {value}
XADD @stream MAXLEN {n} * field {value}
XAUTOCLAIM @stream busy bob 0 {m}-0 COUNT 10
XCFGSET @stream IDMP-DURATION 100
XCLAIM @stream busy bob 0 {m}-0
XDEL @stream {m}-0
XDELEX @stream DELREF IDS 1 {m}-0
XGROUP CREATE @stream new:{i} $
XGROUP CREATECONSUMER @stream busy new:{i}
XGROUP DELCONSUMER @@stream busy alice
XGROUP DESTROY @@stream busy
XGROUP SETID @stream fresh {m}-0
XIDMPRECORD @stream producer id:{i} {m}-0
XINFO CONSUMERS stream busy
XINFO GROUPS stream
XINFO STREAM stream
XINFO STREAM stream FULL
XLEN stream
XNACK @stream busy FAIL IDS 1 {m}-0
XPENDING stream busy
XPENDING stream busy - + 10
XRANGE stream - +
XRANGE stream {m} + COUNT 1
XREAD COUNT 10 STREAMS stream {half}-0
XREADGROUP GROUP fresh bob COUNT 10 STREAMS @stream >
XREVRANGE stream + - COUNT 10
XSETID @stream 99999999-0
XTRIM @@stream MAXLEN {half}
"""

SERVER = """
ACL WHOAMI
CLIENT GETNAME
CLIENT ID
CLIENT INFO
CLIENT LIST
CLIENT SETINFO LIB-NAME bench
CLIENT SETNAME bench
COMMAND
COMMAND COUNT
COMMAND DOCS
COMMAND INFO get
CONFIG GET maxmemory
CONFIG GET *
CONFIG SET maxmemory-samples 5
DBSIZE
ECHO {text}
HELLO 2
INFO
INFO everything
INFO keyspace
MEMORY STATS
MEMORY USAGE hash
MULTI ; INCR counter ; EXPIRE counter 3600 ; EXEC
PING
ROLE
SELECT 0
SLOWLOG LEN
TIME
WATCH key:{m} ; UNWATCH
"""

ON_DATA = STRINGS + KEYS + HASHES + LISTS + SETS + SORTED_SETS + STREAMS + SERVER

WITH_TWO_DATABASES = """
SET tmp:{i} {value} ; DBSIZE
SWAPDB 0 1
"""

WITH_WAITERS = """
CLIENT LIST
FLUSHALL
FLUSHDB
INFO
INFO clients
"""

WITH_SUBSCRIBERS = """
PUBLISH news {value}
PUBLISH nobody {value}
PUBSUB CHANNELS
PUBSUB NUMSUB news
SPUBLISH nobody {value}
SUBSCRIBE other ; UNSUBSCRIBE other
"""

# The groups of COMMAND DOCS in which every command needs a case, unless it is excused.
DATA_GROUPS = frozenset(
    {"bitmap", "generic", "geo", "hash", "hyperloglog"}
    | {"list", "set", "sorted-set", "stream", "string"}
)
EXCUSED = {
    "migrate": "needs a second server",
    "wait": "waits for replicas",
    "waitaof": "waits for the disk",
    "object|freq": "needs an LFU policy",
    "pfdebug": "is for debugging",
    "pfselftest": "is for debugging",
}
