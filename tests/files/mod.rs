//! Scratch folders and seeded damage, for the tests of the loaders.

use std::io::Cursor;
use std::path::PathBuf;

use fastrand::Rng;

/// A folder that is removed at the end of the test.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Writes a file, and any folders on the way to it. `LEAFTRACE_SEEDS` names a folder that keeps a copy for fuzzing.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        if let Some(seeds) = std::env::var_os("LEAFTRACE_SEEDS") {
            let folder = PathBuf::from(seeds).join(name.rsplit('.').next().unwrap().to_lowercase());
            std::fs::create_dir_all(&folder).unwrap();
            std::fs::write(folder.join(&blake3::hash(content.as_ref()).to_hex()[..16]), &content).unwrap();
        }
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Writing over a file makes some file systems wait for the disk.
        std::fs::remove_file(&path).ok();
        std::fs::write(&path, content).unwrap();
        path
    }
}

/// A PNG file of one row of texels.
pub fn png(texels: &[[u8; 4]]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let image = image::RgbaImage::from_raw(texels.len() as u32, 1, texels.concat()).unwrap();
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// What damage puts in, between bars.
const SPLINTERS: &str = "\n|\r| |\t|\\\n|#|/|//|-|,|.|0|-1|1e39|nan|4294967295|4294967296|99999999999999999999|\
                         \0|é|\u{A0}|\u{2028}|\"|\u{FEFF}";

/// Gives `check` damaged copies of `original`, and shows the copy if `check` panics.
pub fn mutate(original: &[u8], count: u64, check: impl Fn(&[u8])) {
    let splinters: Vec<&str> = SPLINTERS.split('|').collect();
    for seed in 0..count {
        let mut random = Rng::with_seed(seed);
        let mut bytes = original.to_vec();
        for _ in 0..random.usize(1..5) {
            let start = random.usize(..=bytes.len());
            let mut end = bytes.len().min(start + random.usize(..3));
            let patch = match random.u8(..12) {
                0 => {
                    end = bytes.len();
                    Vec::new()
                }
                1 => {
                    end = bytes.len().min(start + random.usize(..40));
                    Vec::new()
                }
                2..=3 => {
                    original.iter().skip(random.usize(..original.len())).take(random.usize(..40)).copied().collect()
                }
                4..=6 => (start..end).map(|_| random.u8(..)).collect(),
                7..=8 => (start..end).map(|_| random.digit(10) as u8).collect(),
                _ => splinters[random.usize(..splinters.len())].into(),
            };
            bytes.splice(start..end, patch);
        }
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&bytes)));
        assert!(outcome.is_ok(), "seed {seed} gave b\"{}\"", bytes.escape_ascii());
    }
}
