import array
import binascii
import hashlib
import pickle
import struct
import zlib

from _attempt import attempt

for order in "@<>":
    for code in "bBhHiIlLqQ?efdc":
        print([attempt(struct.pack, order + code, value) for value in (1, -1, 300, 70000, 2**31, 2**63, 2**64, 1.5, 1e40, b"a")])
    packed = struct.pack(order + "b2h3s4pxd", -1, 2, 3, b"abcd", b"pq", 0.1)
    print(packed, struct.unpack(order + "b2h3s4pxd", packed), list(struct.iter_unpack(order + "e", packed[:6])))
print(attempt(struct.calcsize, "3"), attempt(struct.unpack, "i", b""), attempt(struct.unpack_from, "i", b"abcde", 2), attempt(struct.pack, "ii", 1))

for code in "bBhHiIlLqQfd":
    items = array.array(code, range(6))
    items[::2] = items[3:]
    del items[1]
    print(items * 2, pickle.loads(pickle.dumps(items)) == items, memoryview(items).format, [attempt(items.append, value) for value in (-1, 200, 2**40, 2**64, 1.5)])

DATA = b"The quick brown fox \xff=\t\n" * 5
for text in b"YQ==", "YWI", b"Y", b"Y Q=\n=x", b"=YQ==", "é":
    print(attempt(binascii.a2b_base64, text), attempt(binascii.a2b_base64, text, strict_mode=True))
for encode, decode in (binascii.b2a_base64, binascii.a2b_base64), (binascii.b2a_qp, binascii.a2b_qp), (binascii.hexlify, binascii.unhexlify), (zlib.compress, zlib.decompress):
    print(encode(DATA), decode(encode(DATA)) == DATA, attempt(decode, encode(DATA)[:-3]))
print(binascii.b2a_uu(DATA[:10]), binascii.a2b_uu(binascii.b2a_uu(DATA[:10])), binascii.crc32(DATA, -1), binascii.crc_hqx(DATA, 0), zlib.adler32(DATA))
inflater = zlib.decompressobj()
print(inflater.decompress(zlib.compress(DATA) + b"more", 9), len(inflater.unconsumed_tail), len(inflater.flush()), inflater.unused_data, inflater.eof)
for name in "md5 sha1 sha224 sha256 sha384 sha512 sha3_256 blake2b blake2s".split():
    digest = hashlib.new(name, DATA)
    print(digest.name, digest.digest_size, digest.block_size, digest.copy().hexdigest())
print(hashlib.shake_128(DATA).hexdigest(5), hashlib.blake2s(DATA, digest_size=4, key=b"k", salt=b"s").hexdigest())
