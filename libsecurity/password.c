#include "libsecurity/password.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "base/hex.h"

bool password_hash(struct kevy_bytes password, struct password_hash *hash_out)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];

    if (SHA256((const unsigned char *)password.data, password.len, digest) == NULL)
        return false;
    kevy_write_hex(hash_out->digits, KEVY_BYTES_OF_STRUCT(digest));
    return true;
}

bool password_hash_parse(struct kevy_bytes digits, struct password_hash *hash_out)
{
    if (digits.len != PASSWORD_HASH_LEN)
        return false;
    for (size_t i = 0; i < digits.len; i++) {
        if (memchr(KEVY_HEX_DIGITS, digits.data[i], strlen(KEVY_HEX_DIGITS)) == NULL)
            return false;
        hash_out->digits[i] = digits.data[i];
    }
    return true;
}

size_t password_find(struct kevy_bytes hashes, const struct password_hash *hash)
{
    for (size_t at = 0; at + PASSWORD_HASH_LEN <= hashes.len; at += PASSWORD_HASH_LEN) {
        if (CRYPTO_memcmp(hashes.data + at, hash->digits, PASSWORD_HASH_LEN) == 0)
            return at;
    }
    return hashes.len;
}

bool password_generate(char *digits, size_t count)
{
    if (RAND_bytes((unsigned char *)digits, (int)count) != 1)
        return false;
    for (size_t i = 0; i < count; i++)
        digits[i] = KEVY_HEX_DIGITS[(unsigned char)digits[i] % 16];
    return true;
}
