// A block of 16 words from the ChaCha8 stream with the job's key.

fn rotated(x: vec4u, bits: u32) -> vec4u {
    return (x << vec4u(bits)) | (x >> vec4u(32u - bits));
}

fn quarter_rounds(state: array<vec4u, 4>) -> array<vec4u, 4> {
    var a = state[0] + state[1];
    var d = rotated(state[3] ^ a, 16u);
    var c = state[2] + d;
    var b = rotated(state[1] ^ c, 12u);
    a += b;
    d = rotated(d ^ a, 8u);
    c += d;
    return array(a, rotated(b ^ c, 7u), c, d);
}

fn key_half(at: u32) -> vec4u {
    return vec4u(table[at], table[at + 1u], table[at + 2u], table[at + 3u]);
}

fn chacha8(block: u32, nonce: vec2u) -> array<vec4u, 4> {
    let start = array(
        vec4u(0x61707865u, 0x3320646eu, 0x79622d32u, 0x6b206574u),
        key_half(record + KEY_WORD),
        key_half(record + KEY_WORD + 4u),
        vec4u(block, 0u, nonce),
    );
    var s = start;
    for (var round = 0u; round < 4u; round++) {
        s = quarter_rounds(s);
        s = quarter_rounds(array(s[0], s[1].yzwx, s[2].zwxy, s[3].wxyz));
        s = array(s[0], s[1].wxyz, s[2].zwxy, s[3].yzwx);
    }
    return array(s[0] + start[0], s[1] + start[1], s[2] + start[2], s[3] + start[3]);
}
