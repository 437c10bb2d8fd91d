//! A JSON object's members, with each value left as text.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::base::error::{Failure, Kind};

pub struct Members<'a> {
    pub list: Vec<(Cow<'a, str>, &'a str)>,
    /// The length of the object's text.
    pub bytes: usize,
}

impl<'a> Members<'a> {
    pub fn read(json: &'a str) -> Result<Self, Failure> {
        let mut parser = serde_json::Deserializer::from_str(json);
        let list = parser.deserialize_map(ObjectVisitor).and_then(|list| parser.end().map(|()| list));
        let list =
            list.map_err(|cause| Kind::InvalidInput.because(format!("malformed JSON: {cause} of the record")))?;
        Ok(Self { list, bytes: json.len() })
    }

    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.list.iter().find(|(key, _)| key == name).map(|&(_, value)| value)
    }

    pub fn take(&mut self, name: &str) -> Option<&'a str> {
        let position = self.list.iter().position(|(key, _)| key == name)?;
        Some(self.list.remove(position).1)
    }

    /// Renames a member, unless another member has the new name already.
    pub fn rename(&mut self, from: &str, to: &'static str) {
        if self.get(to).is_none()
            && let Some((key, _)) = self.list.iter_mut().find(|(key, _)| key == from)
        {
            *key = to.into();
        }
    }
}

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

struct ObjectVisitor;

impl<'a> Visitor<'a> for ObjectVisitor {
    type Value = Vec<(Cow<'a, str>, &'a str)>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut list = Vec::with_capacity(24);
        while let Some((Name(name), value)) = object.next_entry::<_, &RawValue>()? {
            list.push((name, value.get()));
        }
        Ok(list)
    }
}
