//! The header of a PLY file, and the numbers after it in any of the three encodings.
//!
//! `ply-rs-bw` parses the header. Its reader for the rest refuses `nan`, `.5` and blank lines, so that is done here.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;

use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{DefaultElement, Encoding, Header, ScalarType};

use crate::formats::{locate, numbers, text};
use crate::{Error, Result};

const END: &[u8] = b"end_header";

/// The bytes of a binary file as they are, or those of a text file with plain line ends.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = locate::read(path)?;
    let header = &bytes[..memchr::memmem::find(&bytes, END).unwrap_or(0)];
    if memchr::memmem::find(header, b"binary_").is_some_and(|at| header[..at].trim_ascii_end().ends_with(b"format")) {
        return Ok(bytes);
    }
    drop(bytes);
    text::blocks(path)?.try_fold(Vec::new(), |mut all, block| {
        all.extend(block?);
        Ok(all)
    })
}

/// What is left to read.
pub struct Body<'a> {
    path: &'a Path,
    encoding: Encoding,
    rest: &'a [u8],
    /// In a text file, what is left of the current line, and its number.
    row: &'a [u8],
    line: usize,
}

impl<'a> Body<'a> {
    /// Parses the header, and stands at the first element.
    pub fn open(path: &'a Path, bytes: &'a [u8]) -> Result<(Header, Self)> {
        let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
        if !bytes.trim_ascii_start().get(..3).is_some_and(|magic| magic.eq_ignore_ascii_case(b"ply")) {
            return Err(Error::at_line(path, 1, format!("expected `ply`, found {}", text::excerpt(bytes))));
        }
        let starts_line = |&at: &usize| {
            bytes[..at].iter().rfind(|byte| !b" \t".contains(byte)).is_some_and(|byte| b"\r\n".contains(byte))
        };
        let end = memchr::memmem::find_iter(bytes, END)
            .find(starts_line)
            .ok_or_else(|| Error::at_line(path, text::lines(bytes).count(), "the file ends before `end_header`"))?;
        let (head, rest) = bytes.split_at(end + END.len());
        let lines = text::with_plain_line_ends(head.into());
        let lines: Vec<&[u8]> = text::lines(&lines).collect();
        let header = parse_header(path, &lines)?;

        // Binary data may itself start with a line feed, so only the header's own kind of line end is taken off.
        let blanks = rest.iter().take_while(|byte| b" \t".contains(byte)).count();
        let is_crlf = rest[blanks..].starts_with(b"\r\n") && head.contains(&b'\n');
        let rest = rest.get(blanks + 1 + usize::from(is_crlf)..).unwrap_or_default();
        let body = Self { path, encoding: header.encoding, rest, row: &[], line: lines.len() };
        Ok((header, body))
    }

    /// An error at the current line, if the file has lines.
    pub fn fault(&self, message: impl Display) -> Error {
        Error { line: (self.encoding == Encoding::Ascii).then_some(self.line), ..Error::in_file(self.path, message) }
    }

    /// Moves to the next element, which in a text file has a line to itself.
    pub fn start_element(&mut self) -> Result<(), String> {
        self.row = &[];
        while self.encoding == Encoding::Ascii && matches!(self.row, [] | [b'#', ..]) {
            let line = text::lines(self.rest).next().ok_or("the file ends early")?;
            self.rest = self.rest.get(line.len() + 1..).unwrap_or_default();
            self.row = line.trim_ascii();
            self.line += 1;
        }
        Ok(())
    }

    /// Checks that the line is used up. If not, the header's counts are wrong, and vertices are being read as faces.
    pub fn end_element(&self) -> Result<(), String> {
        match self.row {
            [] | [b'#', ..] => Ok(()),
            row => Err(format!("{} is more than the header declares", text::excerpt(row))),
        }
    }

    /// Checks that no row of numbers is left over, as when faces were added and their count was not raised.
    pub fn end_file(&mut self) -> Result<()> {
        let has_more = self.start_element().is_ok() && self.row.first().is_some_and(u8::is_ascii_digit);
        if has_more { self.end_element().map_err(|fault| self.fault(fault)) } else { Ok(()) }
    }

    /// The next number.
    pub fn number(&mut self, kind: &ScalarType) -> Result<f64, String> {
        if self.encoding == Encoding::Ascii {
            let word = numbers::words(self.row).next().ok_or("the line has fewer numbers than the header declares")?;
            self.row = self.row[word.len()..].trim_ascii_start();
            return numbers::parse(word);
        }
        Ok(match kind {
            ScalarType::Char => i8::from_le_bytes(self.take()?).into(),
            ScalarType::UChar => u8::from_le_bytes(self.take()?).into(),
            ScalarType::Short => i16::from_le_bytes(self.take()?).into(),
            ScalarType::UShort => u16::from_le_bytes(self.take()?).into(),
            ScalarType::Int => i32::from_le_bytes(self.take()?).into(),
            ScalarType::UInt => u32::from_le_bytes(self.take()?).into(),
            ScalarType::Float => f32::from_le_bytes(self.take()?).into(),
            ScalarType::Double => f64::from_le_bytes(self.take()?),
        })
    }

    /// The next `N` bytes, least significant first.
    fn take<const N: usize>(&mut self) -> Result<[u8; N], &'static str> {
        let (&(mut bytes), rest) = self.rest.split_first_chunk().ok_or("the file ends early")?;
        self.rest = rest;
        if self.encoding == Encoding::BinaryBigEndian {
            bytes.reverse();
        }
        Ok(bytes)
    }
}

/// Parses the header's lines, after taking out what the strict grammar would refuse for no good reason.
fn parse_header(path: &Path, lines: &[&[u8]]) -> Result<Header> {
    let tidy = |line: &&[u8]| {
        let line = String::from_utf8_lossy(line.trim_ascii());
        match line.split('#').next().unwrap_or_default().trim_end().to_lowercase() {
            lower if lower.starts_with("comment") => {
                format!("comment {}\n", line.get("comment".len()..).unwrap_or_default())
            }
            // Blender once wrote "Created by" with no keyword.
            lower if lower.is_empty() || lower.starts_with("created by") => "comment\n".into(),
            // trimesh writes labels in types that the format lacks. Under another name, they are only stepped over.
            lower if lower.starts_with("property int64 ") || lower.starts_with("property uint64 ") => {
                format!("property double {}\n", lower.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"))
            }
            // Scanners name properties such as `scalar_Deviation_(mm)`.
            lower if lower.starts_with("property") => {
                lower.replace(|letter: char| !letter.is_ascii_alphanumeric() && !letter.is_whitespace(), "_") + "\n"
            }
            lower => lower + "\n",
        }
    };
    let blank = lines.iter().take_while(|line| line.trim_ascii().is_empty()).count();
    let text: String = lines[blank..].iter().map(tidy).collect();
    let misfit = |at: usize, why| Error::at_line(path, at + 1, format!("{} {why}", text::excerpt(lines[at])));
    // The parser would keep one of the two, and everything after it would be read out of step.
    let (mut seen, mut element) = (HashSet::new(), "");
    for (at, line) in text.lines().enumerate() {
        let declared = match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["element", name, _] => {
                element = name;
                ""
            }
            ["property", .., name] => name,
            _ => continue,
        };
        if !seen.insert((element, declared)) {
            return Err(misfit(blank + at, "repeats an earlier name"));
        }
    }
    Parser::<DefaultElement>::new().read_header(&mut Reader::new(text.as_bytes())).map_err(|error| match error.line() {
        Some(line) => misfit((blank + line).min(lines.len()) - 1, "does not fit a PLY header here"),
        None => Error::at_line(path, blank + 2, "expected a line such as `format ascii 1.0`"),
    })
}
