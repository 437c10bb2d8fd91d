//! A point, which is stored as a pickle of the client's `PointStruct`.

use anyhow::{Context, Result};

use crate::decode::pickle;
use crate::decode::value::Value;
use crate::stores::api::Content;

pub struct Point {
    pub id: String,
    pub payload: Value,
    vector: Value,
}

impl Point {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let mut fields = pickle::read(bytes)?;
        let mut field = |name| fields.take(name).with_context(|| format!("the pickle has no {name}"));
        Ok(Self {
            id: field("id")?.as_id().context("the pickle's id is neither text nor a number")?,
            payload: field("payload")?,
            vector: field("vector")?,
        })
    }

    pub fn into_content(self) -> Content {
        let fields = [("id", Value::from(&*self.id)), ("payload", self.payload), ("vector", self.vector)];
        Content { key: self.id, json: Value::object(fields).to_json() }
    }
}
