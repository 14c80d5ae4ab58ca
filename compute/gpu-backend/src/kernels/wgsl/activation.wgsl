// `curve` is generated, and calls one of curves.wgsl.
fn element(at: u32) {
    let result = curve(load(args.input + at));
    save(args.output + at, result.x);
    if SAVES {
        save(args.factors + at, result.y);
    }
}
