//! TOML values that know their line, so that every complaint can name it.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use glam::Vec3;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::formats::text::excerpt;
use crate::formats::{Shelf, locate};
use crate::limits::MAX_COORDINATE;
use crate::{Error, Result};

/// The numbers that a key accepts, and how to say so.
pub(super) struct Range(pub RangeInclusive<f32>, pub &'static str);

pub(super) const ANY: Range = Range(-MAX_COORDINATE..=MAX_COORDINATE, "a number between -1e18 and 1e18");
pub(super) const POSITIVE: Range = Range(f32::MIN_POSITIVE..=MAX_COORDINATE, "a number above 0, up to 1e18");
pub(super) const NOT_NEGATIVE: Range = Range(0.0..=MAX_COORDINATE, "a number from 0 to 1e18");
pub(super) const SHARE: Range = Range(0.0..=1.0, "a number from 0 to 1");

/// A scene file's text.
pub(super) struct Source<'a> {
    path: &'a Path,
    text: &'a str,
    line_ends: Vec<usize>,
    pub shelf: Shelf,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a Path, text: &'a str) -> Self {
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        Self { path, text, line_ends, shelf: Shelf::default() }
    }

    pub fn parse(&self) -> Result<Spanned<DeValue<'a>>> {
        let root = DeTable::parse(self.text).map_err(|fault| {
            let span = fault.span().unwrap_or_default();
            let found = self.text.get(span.clone()).filter(|found| !found.trim().is_empty());
            let found = found.map(|found| format!(" at {}", excerpt(found.as_bytes()))).unwrap_or_default();
            self.error(span.start, format!("not valid TOML{found}: {}", fault.message()))
        })?;
        Ok(Spanned::new(root.span(), DeValue::Table(root.into_inner())))
    }

    fn error(&self, offset: usize, message: impl Display) -> Error {
        Error::at_line(self.path, 1 + self.line_ends.partition_point(|&end| end < offset), message)
    }
}

/// A value, and the key that it stands under.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub source: &'a Source<'a>,
    pub key: &'a str,
    pub toml: &'a Spanned<DeValue<'a>>,
}

impl<'a> Value<'a> {
    pub fn error(self, message: impl Display) -> Error {
        self.source.error(self.toml.span().start, message)
    }

    pub fn expected(self, what: impl Display) -> Error {
        let found = match self.toml.get_ref() {
            DeValue::Table(_) => "a table".into(),
            _ => excerpt(&self.source.text.as_bytes()[self.toml.span()]),
        };
        self.error(format!("`{}`: expected {what}, found {found}", self.key))
    }

    /// The keys and values of a table, in the order of the file.
    pub fn entries(self) -> Result<Vec<Self>> {
        let table = self.toml.get_ref().as_table().ok_or_else(|| self.expected("a table"))?;
        let mut entries: Vec<_> = table.iter().map(|(key, toml)| Self { key: key.get_ref(), toml, ..self }).collect();
        entries.sort_by_key(|entry| entry.toml.span().start);
        Ok(entries)
    }

    /// Refuses anything but a table whose keys are all `known`.
    pub fn allow(self, known: &[&str]) -> Result<()> {
        match self.entries()?.into_iter().find(|entry| !known.contains(&entry.key)) {
            Some(entry) => Err(entry.error(unknown("key", entry.key, known.iter().copied()))),
            None => Ok(()),
        }
    }

    /// Refuses any of `keys`, which would have no effect on `what`.
    pub fn forbid(self, keys: &[&str], what: impl Display) -> Result<()> {
        match keys.iter().find_map(|key| self.get(key)) {
            Some(entry) => Err(entry.error(format!("`{}` does not apply to {what}", entry.key))),
            None => Ok(()),
        }
    }

    pub fn get(self, key: &str) -> Option<Self> {
        let (key, toml) = self.toml.get_ref().as_table()?.get_key_value(key)?;
        Some(Self { key: key.get_ref(), toml, ..self })
    }

    pub fn need(self, key: &str) -> Result<Self> {
        self.get(key).ok_or_else(|| self.error(format!("`{}` needs the key `{key}`", self.key)))
    }

    /// Reads the value under `key`, if there is one.
    pub fn read<T>(self, key: &str, read: impl FnOnce(Self) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn number_at(self, key: &str, range: &Range) -> Result<Option<f32>> {
        self.read(key, |value| value.number(range))
    }

    /// Reads each item of a list. A lone value, such as `[mesh]` for `[[mesh]]`, is a list of one.
    pub fn list<T>(self, read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        let items = self.toml.get_ref().as_array().map_or(std::slice::from_ref(self.toml), |items| &items[..]);
        items.iter().map(|toml| Self { toml, ..self }).map(read).collect()
    }

    pub fn array<T, const N: usize>(self, read: impl FnMut(Self) -> Result<T>) -> Result<[T; N]> {
        let wrong = || self.expected(format!("a list of {N} values"));
        self.toml.get_ref().as_array().ok_or_else(wrong)?;
        self.list(read)?.try_into().map_err(|_| wrong())
    }

    /// A list of `N` values, or one that stands for them all.
    pub fn spread<T: Copy, const N: usize>(self, read: impl Fn(Self) -> Result<T>) -> Result<[T; N]> {
        if self.toml.get_ref().is_array() { self.array(read) } else { Ok([read(self)?; N]) }
    }

    pub fn number(self, Range(range, what): &Range) -> Result<f32> {
        let number = match self.toml.get_ref() {
            DeValue::Float(float) => float.as_str().parse().ok(),
            _ => self.integer().map(|integer| integer as f32),
        };
        number.filter(|number| range.contains(number)).ok_or_else(|| self.expected(what))
    }

    pub fn whole<T: TryFrom<i128> + PartialOrd + Display>(self, range: RangeInclusive<T>) -> Result<T> {
        let whole = self.integer().and_then(|integer| T::try_from(integer).ok()).filter(|whole| range.contains(whole));
        whole.ok_or_else(|| self.expected(format!("a whole number from {} to {}", range.start(), range.end())))
    }

    fn integer(self) -> Option<i128> {
        match self.toml.get_ref() {
            DeValue::Integer(integer) => i128::from_str_radix(integer.as_str(), integer.radix()).ok(),
            DeValue::Float(float) => float.as_str().parse().ok().filter(|x: &f64| x.fract() == 0.0).map(|x| x as i128),
            _ => None,
        }
    }

    pub fn point(self) -> Result<Vec3> {
        self.array(|part| part.number(&ANY)).map(Vec3::from)
    }

    pub fn direction(self) -> Result<Vec3> {
        let direction = self.point()?.as_dvec3().try_normalize();
        direction.map(|direction| direction.as_vec3()).ok_or_else(|| self.expected("a direction that is not zero"))
    }

    /// Linear `[r, g, b]`, one number for grey, or sRGB as `"#rrggbb"`.
    pub fn color(self, range: &Range) -> Result<Vec3> {
        let Some(text) = self.as_text() else { return self.spread(|part| part.number(range)).map(Vec3::from) };
        hex_color(text).ok_or_else(|| self.expected("a colour such as [1, 0.5, 0] or \"#ff8000\""))
    }

    pub fn flag(self) -> Result<bool> {
        self.toml.get_ref().as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub fn as_text(self) -> Option<&'a str> {
        self.toml.get_ref().as_str()
    }

    pub fn is_table(self) -> bool {
        self.toml.get_ref().is_table()
    }

    fn text(self) -> Result<&'a str> {
        self.as_text().ok_or_else(|| self.expected("text in quotes"))
    }

    pub fn named<T: FromStr<Err = Error>>(self) -> Result<T> {
        self.text()?.to_lowercase().parse().map_err(|unknown| self.error(unknown))
    }

    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, choice)| choice);
        let names = || choices.iter().map(|(name, _)| format!("\"{name}\"")).collect::<Vec<_>>().join(", ");
        chosen.ok_or_else(|| self.expected(format!("one of {}", names())))
    }

    /// A file that exists, named relative to the scene file.
    pub fn file(self) -> Result<PathBuf> {
        let (written, folder) = (self.text()?, self.source.path.parent().unwrap_or(Path::new("")));
        let missing = |hint| self.error(format!("cannot find the file `{written}`{hint}"));
        let found = self.source.shelf.finder.find(folder, written).ok_or_else(|| missing(String::new()))?;
        // Letter case and slashes may differ, but a namesake in another folder is not what was typed.
        let plain = |path: &Path| Path::new(".").join(locate::folded(&path.to_string_lossy()).replace('\\', "/"));
        let same = plain(&found) == plain(&folder.join(written.trim()));
        if same { Ok(found) } else { Err(missing(format!("; did you mean `{}`?", found.display()))) }
    }
}

pub(super) fn hex_color(text: &str) -> Option<Vec3> {
    let digits = text.strip_prefix('#').filter(|digits| digits.len() == 6 && !digits.starts_with('+'))?;
    let [_, bytes @ ..] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some(bytes.map(|byte| crate::formats::output::srgb_to_linear(f32::from(byte) / 255.0)).into())
}

/// Says that `name` is not among `known`, and which of those is nearest.
pub(super) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let fold = |name: &str| name.chars().take(64).collect::<String>().to_lowercase();
    let (name, folded) = (excerpt(name.as_bytes()), fold(name));
    let likeness = |other: &str| {
        let other = fold(other);
        // `bounces` is nearer to `max_bounces` than its spelling alone suggests.
        strsim::jaro(&folded, &other) + f64::from(folded.len() > 2 && other.contains(&folded))
    };
    match known.max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) => format!("unknown {what} {name}; the nearest known is `{nearest}`"),
        None => format!("unknown {what} {name}"),
    }
}
