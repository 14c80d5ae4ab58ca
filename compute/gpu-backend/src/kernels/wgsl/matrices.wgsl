// One element of a product of two of a sample's matrices. A factor's `pitches` are the distances between
// its matrices, along the result's side, and along the sum.
fn product_element(at: u32, sides: vec3u, left: u32, left_pitches: vec3u, right: u32, right_pitches: vec3u) -> f32 {
    let matrix = at / (sides.x * sides.y);
    let left_first = left + matrix * left_pitches.x + at / sides.y % sides.x * left_pitches.y;
    let right_first = right + matrix * right_pitches.x + at % sides.y * right_pitches.y;
    var sum = 0.0;
    for (var term = 0u; term < sides.z; term++) {
        sum += load(left_first + term * left_pitches.z) * load(right_first + term * right_pitches.z);
    }
    return sum;
}
