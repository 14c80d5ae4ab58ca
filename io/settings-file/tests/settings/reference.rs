#![allow(dead_code, reason = "only the schema of these types is used")]

use schemars::{JsonSchema, schema_for};
use settings_file::reference;

#[derive(JsonSchema)]
struct Study {
    /// Lines are
    /// joined | escaped.
    #[schemars(range(min = 1, max = 9))]
    repeats: u32,
    #[schemars(default = "tenth", extend("exclusiveMinimum" = 0))]
    rate: f32,
    /// How to descend.
    optimizer: Option<crate::sample::Optimizer>,
    /// What is trained.
    #[schemars(extend("default" = { "weights": null, "kind": "linear" }))]
    model: Option<Model>,
}

fn tenth() -> f32 {
    0.1
}

/// A network.
#[derive(JsonSchema)]
struct Model {
    /// Where it starts.
    #[schemars(extend("format" = "path"))]
    weights: Option<String>,
    #[serde(flatten)]
    kind: ModelKind,
}

#[derive(JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum ModelKind {
    /// No layers.
    Linear,
    /// Any layers.
    Stack { layers: Vec<crate::sample::Layer> },
}

#[test]
fn the_reference_lists_each_key_and_type_once() {
    let expected = r#"| key | type | default | meaning |
|---|---|---|---|
| `repeats` | integer from 1 to 9 | required | Lines are joined \| escaped. |
| `rate` | number above 0 | `0.1` |  |
| `optimizer` | `"sgd"` or `"adam"` |  | How to descend.<br>`"sgd"`: Plain descent.<br>`"adam"`: Adaptive moments. |
| `model` | [object](#model) | `"kind": "linear"` | What is trained. |

## `model`

A network.

Keys for every kind:

| key | type | default | meaning |
|---|---|---|---|
| `weights` | path |  | Where it starts. |

**`"kind": "linear"`**: No layers.

**`"kind": "stack"`**: Any layers.

| key | type | default | meaning |
|---|---|---|---|
| `layers` | list, each [object](#modellayers) | required |  |

### `model.layers[]`

**`"kind": "dense"`**

| key | type | default | meaning |
|---|---|---|---|
| `outputs` | integer at least 0 | required |  |

**`"kind": "residual"`**

| key | type | default | meaning |
|---|---|---|---|
| `layers` | list (from 1 to 3), each [object](#modellayers) | required |  |
"#;
    assert_eq!(reference(schema_for!(Study).as_value()), expected);
}

#[test]
fn tuples_maps_and_untagged_enums_are_described() {
    let page = reference(&crate::sample::SCHEMA);
    for expected in [
        r"| `window` | list \[number, integer from 0 to 255\] |",
        "| `speeds` | object, each value number |",
        "| `column` | integer, text or list",
        "| `algorithm` | any |",
        "**With `path`**",
        r#"**`"generate": "walk"`**"#,
    ] {
        assert!(page.contains(expected), "{expected} is not in:\n{page}");
    }
}
