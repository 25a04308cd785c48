//! What is wrong in a glTF file, and in which of its objects.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;

use serde_json::value::RawValue;

use super::schema::Whole;
use crate::Error;

pub(super) type Checked<T> = Result<T, Fault>;

#[derive(Clone)]
pub(super) struct Fault {
    message: String,
    /// One of the file's keys, such as `accessors`, and an index if that is a list.
    place: Option<(&'static str, Option<usize>)>,
}

pub(super) fn fault(message: impl Display) -> Fault {
    Fault { message: message.to_string(), place: None }
}

/// Does `work` on an object of the list called `name`, and blames that object for any fault not yet placed.
/// A missing object is the fault of whoever referred to it.
pub(super) fn with<'a, T, U>(
    name: &'static str,
    list: &'a [T],
    Whole(index): Whole,
    work: impl FnOnce(&'a T) -> Checked<U>,
) -> Checked<U> {
    let missing = || fault(format!("there is no {name}[{index}]; the list holds {}", list.len()));
    work(list.get(index).ok_or_else(missing)?).map_err(|fault| fault.at(name, index))
}

impl Fault {
    pub fn at(self, list: &'static str, index: usize) -> Self {
        Self { place: self.place.or(Some((list, Some(index)))), ..self }
    }

    pub fn under(self, key: &'static str) -> Self {
        Self { place: self.place.or(Some((key, None))), ..self }
    }
}

/// Names the file and the object of each fault, and its line if the file is `text`.
pub(super) fn to_errors(faults: Vec<Fault>, path: &Path, text: Option<&str>) -> Vec<Error> {
    let text = text.filter(|_| !faults.is_empty()).unwrap_or_default();
    let fields: HashMap<String, &RawValue> = serde_json::from_str(text).unwrap_or_default();
    let lists: HashMap<&str, Vec<&RawValue>> =
        fields.iter().filter_map(|(name, raw)| Some((name.as_str(), serde_json::from_str(raw.get()).ok()?))).collect();
    let line_ends: Vec<_> = text.matches('\n').map(str::as_ptr).collect();
    let line = |raw: &RawValue| 1 + line_ends.partition_point(|&end| end < raw.get().as_ptr());
    let error = |Fault { message, place }| match place {
        None => Error::in_file(path, message),
        Some((key, None)) => Error { line: fields.get(key).map(|raw| line(raw)), ..Error::in_file(path, message) },
        Some((list, Some(index))) => Error {
            line: lists.get(list).and_then(|objects| objects.get(index)).map(|raw| line(raw)),
            ..Error::in_file(path, format!("{list}[{index}]: {message}"))
        },
    };
    faults.into_iter().map(error).collect()
}
