//! Measures a message by walking it with serde, so that users need implement nothing for that.

use std::fmt;

use serde::ser::{self, Serialize, Serializer};
use smallvec::SmallVec;

use super::content;
use jobs::ValueId;

/// What a message carries.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Payload {
    /// The name of its outermost variant or struct; `model` for a bare tensor.
    pub kind: Option<&'static str>,
    pub bits: u64,
    /// The part of that which is tensors of more than one element.
    pub tensor_bits: u64,
    /// The tensors and scalars in it.
    pub values: SmallVec<[ValueId; 2]>,
    pub(crate) has_handles: bool,
    /// Whether a tensor that the message path would replace may be part of something else too.
    pub shares_tensors: bool,
    expects_handle: bool,
}

/// The newtype name under which a handle announces its id and size, packed into one `u128`.
const HANDLE: &str = "$swarm_sim::Handle";
const NO_VALUE: u64 = u64::MAX;

/// Writes a handle as `text` for people, and as its id and size for [`Payload`].
pub(crate) fn serialize_handle<S: Serializer>(
    serializer: S,
    text: fmt::Arguments,
    value: Option<ValueId>,
    bits: impl FnOnce() -> u64,
) -> Result<S::Ok, S::Error> {
    if serializer.is_human_readable() {
        return serializer.collect_str(&text);
    }
    let id = value.map_or(NO_VALUE, |value| value.0);
    serializer.serialize_newtype_struct(HANDLE, &(u128::from(id) << 64 | u128::from(bits())))
}

impl Payload {
    #[track_caller]
    pub(crate) fn of(message: &impl Serialize) -> Self {
        let mut payload = Self::default();
        if let Err(error) = payload.add_part(message) {
            panic!("the message cannot be measured: {error}");
        }
        payload
    }

    fn add_part<T: Serialize + ?Sized>(&mut self, part: &T) -> Measured {
        let found_before = content::found();
        part.serialize(&mut *self)?;
        if content::found() > found_before {
            // The message path replaces tensors in place, which behind a shared pointer would change
            // the sender's own too. serde hands on only what such a pointer points to, and Rust has
            // no test for a generic type, so the name is all that tells. It misses a pointer that
            // is inside a `Box` or a transparent wrapper.
            let name = std::any::type_name::<T>().trim_start_matches('&');
            self.shares_tensors |=
                name.starts_with("alloc::rc::") || name.starts_with("alloc::sync::");
        }
        Ok(())
    }

    fn add(&mut self, bytes: usize) -> Measured {
        self.bits += 8 * bytes as u64;
        Ok(())
    }

    fn named(&mut self, name: &'static str) -> &mut Self {
        self.kind.get_or_insert(name);
        self
    }
}

type Error = serde::de::value::Error;
type Measured = Result<(), Error>;

macro_rules! fixed_width {
    ($($method:ident($type:ty)),*) => {
        $(fn $method(self, _: $type) -> Measured { self.add(size_of::<$type>()) })*
    };
}

impl Serializer for &mut Payload {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fixed_width!(
        serialize_bool(bool),
        serialize_char(char),
        serialize_f32(f32),
        serialize_f64(f64),
        serialize_i8(i8),
        serialize_i16(i16),
        serialize_i32(i32),
        serialize_i64(i64),
        serialize_i128(i128),
        serialize_u8(u8),
        serialize_u16(u16),
        serialize_u32(u32),
        serialize_u64(u64)
    );

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_u128(self, number: u128) -> Measured {
        if !std::mem::take(&mut self.expects_handle) {
            return self.add(size_of::<u128>());
        }
        let (id, bits) = ((number >> 64) as u64, number as u64);
        self.named(if id == NO_VALUE { "samples" } else { "model" });
        self.values.extend((id != NO_VALUE).then_some(ValueId(id)));
        self.bits += bits;
        self.tensor_bits += if id != NO_VALUE && bits > 32 { bits } else { 0 };
        self.has_handles = true;
        Ok(())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        inner: &T,
    ) -> Measured {
        self.expects_handle = name == HANDLE;
        if name == HANDLE { inner.serialize(self) } else { self.named(name).add_part(inner) }
    }

    fn serialize_str(self, text: &str) -> Measured {
        self.add(text.len())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Measured {
        self.add(bytes.len())
    }

    fn serialize_none(self) -> Measured {
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, inner: &T) -> Measured {
        self.add_part(inner)
    }

    fn serialize_unit(self) -> Measured {
        Ok(())
    }

    fn serialize_unit_struct(self, name: &'static str) -> Measured {
        self.named(name).add(0)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &'static str) -> Measured {
        self.named(variant).add(0)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        inner: &T,
    ) -> Measured {
        self.named(variant).add_part(inner)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Error> {
        Ok(self)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    fn serialize_tuple_struct(self, name: &'static str, _: usize) -> Result<Self, Error> {
        Ok(self.named(name))
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self, Error> {
        Ok(self.named(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, Error> {
        Ok(self)
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Self, Error> {
        Ok(self.named(name))
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self, Error> {
        Ok(self.named(variant))
    }
}

/// Every compound is as large as its parts: lengths and field names are free.
macro_rules! sum_of_parts {
    ($($compound:ident { $($method:ident($($name:ty)?)),+ })*) => {$(
        impl ser::$compound for &mut Payload {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? part: &T) -> Measured {
                self.add_part(part)
            })+

            fn end(self) -> Measured {
                Ok(())
            }
        }
    )*};
}

sum_of_parts! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(&'static str) }
    SerializeStructVariant { serialize_field(&'static str) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Tensor;
    use crate::engine::JobLog;
    use crate::tensor::facts::Facts;

    #[derive(serde::Serialize)]
    enum Message {
        Ask,
        Update { round: u32, parts: Vec<Tensor>, note: Option<String>, big: u128 },
    }

    fn tensor(id: u64, len: usize) -> Tensor {
        JobLog::default().output(ValueId(id), Facts::plain(len))
    }

    #[test]
    fn a_message_is_as_large_as_its_content() {
        let parts = vec![tensor(4, 10), tensor(8, 3)];
        let update =
            Payload::of(&Message::Update { round: 1, parts, note: Some("hi".into()), big: 9 });
        assert_eq!(update.bits, 32 + 13 * 32 + 16 + 128);
        assert_eq!(update.values[..], [ValueId(4), ValueId(8)]);
        assert_eq!(update.kind, Some("Update"));
        let ask = Payload::of(&Message::Ask);
        assert_eq!((ask.bits, ask.kind, ask.has_handles), (0, Some("Ask"), false));
    }

    #[test]
    fn a_bare_tensor_is_a_model_and_shows_its_id_in_json() {
        let payload = Payload::of(&tensor(12, 5));
        assert_eq!((payload.bits, payload.kind), (160, Some("model")));
        assert_eq!(serde_json::to_string(&tensor(12, 5)).unwrap(), "\"#12\"");
    }
}
