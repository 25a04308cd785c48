//! The options and file name of an MTL map, and what the picture itself tells about its use.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3, Vec4};

use super::statements::without_comment;
use crate::formats::locate::Finder;
use crate::formats::numbers;
use crate::scene::{Channel, Image, Relief, Texels, Texture, Wrap};

/// How high white stands in a bump map at `-bm 1`, as a share of the picture's width. MTL gives it no unit.
const BUMP_HEIGHT: f32 = 0.004;

/// Each option, and the most arguments that it takes.
const OPTIONS: [(&str, usize); 14] = [
    ("-s", 3),
    ("-o", 3),
    ("-t", 3),
    ("-mm", 2),
    ("-bm", 1),
    ("-clamp", 1),
    ("-imfchan", 1),
    ("-blendu", 1),
    ("-blendv", 1),
    ("-boost", 1),
    ("-cc", 1),
    ("-colorspace", 1),
    ("-texres", 1),
    ("-type", 1),
];

/// How a map is laid on.
#[derive(Clone, Copy)]
pub struct Options {
    scale: Vec2,
    offset: Vec2,
    wrap: Wrap,
    strength: f32,
    channel: Option<Channel>,
}

/// A map whose picture has been read.
pub struct Map {
    pub image: Arc<Image>,
    pub options: Options,
    /// Whether it is a `map_d` whose picture has alpha.
    pub masks_by_alpha: bool,
}

/// The options of a map's statement and its file, in the first of `folders` that has it; or else the missing name.
pub fn find(finder: &Finder, statement: &str, folders: [&Path; 2]) -> Result<(Options, PathBuf), String> {
    // A `#` may start a comment or belong to the name; the disk decides.
    let before_hash = statement.rsplit_once('#').map_or(statement, |(before, _)| before);
    let readings = [without_comment(statement), statement, before_hash].map(parse);
    // Most readings agree and the folders are mostly one, and a search that fails is slow.
    let mut tried = HashSet::new();
    let mut on_disk = |name| {
        folders.iter().filter(|&&folder| tried.insert((folder, name))).find_map(|folder| finder.find(folder, name))
    };
    let found =
        readings.iter().find_map(|&(options, names)| Some((options, names.into_iter().find_map(&mut on_disk)?)));
    found.ok_or_else(|| readings[0].1[0].into())
}

/// The options, which Maya puts after the name, and the name. In `-s 2 2 4 tiles.png` the 4 may be part of the name,
/// so that reading comes second.
fn parse(statement: &str) -> (Options, [&str; 2]) {
    let mut options =
        Options { scale: Vec2::ONE, offset: Vec2::ZERO, wrap: Wrap::Repeat, strength: 1.0, channel: None };
    let number = |word: &str| numbers::parse(word.as_bytes()).ok().map(|value| value as f32).filter(|x| x.is_finite());
    let offset_of = |word: &str| word.as_ptr().addr() - statement.as_ptr().addr();
    let (mut name, mut early_start) = (None, None);
    let mut words = statement.split_whitespace().peekable();
    while let Some(word) = words.next() {
        let Some((option, most)) = OPTIONS.into_iter().find(|(option, _)| option.eq_ignore_ascii_case(word)) else {
            name.get_or_insert(offset_of(word)..0).end = offset_of(word) + word.len();
            continue;
        };
        let next_argument = || words.next_if(|word| most == 1 || number(word).is_some());
        let arguments: Vec<&str> = std::iter::from_fn(next_argument).take(most).collect();
        if name.is_none() {
            early_start = arguments.get(2).map(|word| offset_of(word));
        }
        let value = |at: usize, default| arguments.get(at).and_then(|word| number(word)).unwrap_or(default);
        match (option, arguments.first().map(|word| word.to_lowercase()).as_deref()) {
            ("-s", _) => options.scale = Vec2::new(value(0, 1.0), value(1, 1.0)),
            ("-o", _) => options.offset = Vec2::new(value(0, 0.0), value(1, 0.0)),
            ("-bm", _) => options.strength = value(0, 1.0),
            ("-clamp", Some("on" | "1" | "true")) => options.wrap = Wrap::Clamp,
            ("-imfchan", Some("r")) => options.channel = Some(Channel::Red),
            ("-imfchan", Some("g")) => options.channel = Some(Channel::Green),
            ("-imfchan", Some("b")) => options.channel = Some(Channel::Blue),
            ("-imfchan", Some("m")) => options.channel = Some(Channel::Alpha),
            _ => {}
        }
    }
    let name = name.unwrap_or(0..statement.len());
    (options, [name.start, early_start.unwrap_or(name.start)].map(|start| &statement[start..name.end]))
}

impl Map {
    pub fn texture(&self) -> Texture {
        let transform = Affine2::from_scale_angle_translation(self.options.scale, 0.0, self.options.offset);
        Texture { transform, wrap: [self.options.wrap; 2], ..Texture::new(self.image.clone()) }
    }

    /// The map as a number: the channel that it asks for, or else `usual`.
    pub fn channel(&self, usual: Channel) -> (Texture, Channel) {
        (self.texture(), self.options.channel.unwrap_or(usual))
    }

    /// Exporters put normal maps under `bump` too, so the picture decides: a normal map's texels are unit vectors
    /// that point out of the surface. Under `norm`, any picture that is not grey is believed.
    pub fn relief(&self, named_as_normals: bool) -> Relief {
        let count = self.image.width as usize * self.image.height as usize;
        // An odd step keeps the samples from falling in a few columns.
        let samples: Vec<Vec3> = (0..count).step_by((count / 1000) | 1).map(|at| self.color(at)).collect();
        let colored = || samples.iter().filter(|color| color.max_element() - color.min_element() > 0.1);
        let is_unit = |color: &&Vec3| color.z >= 0.5 && (0.8..1.2).contains(&(2.0 * **color - 1.0).length());
        // Baked maps are black between their islands, so only texels with a colour have a say.
        let votes = colored().count();
        let is_normals =
            votes * 10 > samples.len() && (named_as_normals || colored().filter(is_unit).count() * 5 > votes * 4);
        if is_normals {
            Relief::Normals { texture: self.texture(), strength: self.options.strength }
        } else {
            Relief::Bump { texture: self.texture(), height: self.options.strength * BUMP_HEIGHT }
        }
    }

    fn color(&self, at: usize) -> Vec3 {
        let texel = match &self.image.texels {
            Texels::Bytes(texels) => texels[at].map(|value| f32::from(value) / 255.0),
            Texels::Words(texels) => texels[at].map(|value| f32::from(value) / 65535.0),
            Texels::Floats(texels) => texels[at],
        };
        Vec4::from(texel).truncate()
    }
}
