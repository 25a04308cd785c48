//! Decodes textures and skies. The content decides the format, because file names often lie.
//!
//! A header's size is believed only as far as the limit and the file's own length allow, and memory for the texels
//! is asked for in a way that can fail, so a small file cannot abort the program by claiming to be huge.

mod openexr;

use std::io::Cursor;
use std::path::Path;

use bytemuck::Pod;
use image::codecs::hdr::HdrDecoder;
use image::{ImageDecoder, ImageFormat, ImageReader};

use super::locate;
use super::output::srgb_to_linear;
use crate::limits::{MAX_TEXELS, MAX_TEXTURE_SIDE};
use crate::scene::{Image, Texels};
use crate::{Error, Result};

/// Why a picture cannot be decoded.
type Fault = Box<dyn std::error::Error + Send + Sync>;

/// Reads a PNG, JPEG, TGA, BMP, GIF, TIFF, WebP, PNM, Radiance HDR or OpenEXR file.
pub fn read_image(path: impl AsRef<Path>) -> Result<Image> {
    decode_image(&locate::read(path.as_ref())?, path.as_ref())
}

/// Decodes a picture that is already in memory. Errors name `shown_as`.
pub fn decode_image(bytes: &[u8], shown_as: &Path) -> Result<Image> {
    let mut image =
        decode(bytes).map_err(|fault| Error::in_file(shown_as, format!("cannot be read as a picture: {fault}")))?;
    if let Texels::Floats(texels) = &mut image.texels {
        // Infinity is nearly always a sun that overflowed a half float, so it becomes the largest of those.
        for value in texels.as_flattened_mut().iter_mut().filter(|value| !value.is_finite()) {
            *value = if *value > 0.0 { exr::prelude::f16::MAX.to_f32() } else { 0.0 };
        }
    }
    Ok(image)
}

/// The linear colour of a vertex in an OBJ or PLY file. Those come from photographs and paint, so they are sRGB.
pub(super) fn vertex_color(color: glam::Vec3) -> glam::Vec4 {
    color.map(|value| if value > 0.0 { srgb_to_linear(value.min(1.0)) } else { 0.0 }).extend(1.0)
}

fn decode(bytes: &[u8]) -> Result<Image, Fault> {
    let format = match image::guess_format(bytes) {
        _ if bytes.starts_with(b"#?") => ImageFormat::Hdr,
        Ok(format) => format,
        // TGA alone has no signature. Its second and third bytes tell whether it has a palette, and its kind.
        Err(_) if matches!(bytes, [_, 0 | 1, 1..=3 | 9..=11, ..]) => ImageFormat::Tga,
        Err(_) => return Err("it is not PNG, JPEG, TGA, BMP, GIF, TIFF, WebP, PNM, HDR or EXR".into()),
    };
    let decoder: Box<dyn ImageDecoder> = match format {
        ImageFormat::OpenExr => return openexr::decode(bytes),
        ImageFormat::Hdr => Box::new(HdrDecoder::new_nonstrict(bytes)?),
        // The decoder would fill the missing part with grey and say nothing.
        ImageFormat::Jpeg if !jpeg_is_whole(bytes) => return Err("the file is cut short".into()),
        _ => {
            let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
            // The default of 512 MiB would refuse a 16K sky.
            let mut limits = image::Limits::default();
            limits.max_alloc = limits.max_alloc.max(Some(bytes.len() as u64 * 1024));
            reader.limits(limits);
            Box::new(reader.into_decoder()?)
        }
    };
    let (width, height) = decoder.dimensions();
    check_size(width.into(), height.into(), format, bytes.len())?;
    if matches!(format, ImageFormat::Tiff | ImageFormat::WebP | ImageFormat::Gif | ImageFormat::Jpeg) {
        // These decoders keep a copy of their own, and abort if there is no room for it beside ours.
        std::hint::black_box(zeroed::<[u8; 3]>(decoder.total_bytes() as usize)?);
    }
    let color = decoder.color_type();
    let texels = match color.bytes_per_pixel() / color.channel_count() {
        1 => Texels::Bytes(read_rgba(decoder, u8::MAX)?),
        2 => Texels::Words(read_rgba(decoder, u16::MAX)?),
        _ => Texels::Floats(read_rgba(decoder, 1.0)?),
    };
    Ok(Image { width, height, texels })
}

/// Refuses a size that is empty, past the limit, or more than a file of that length can hold.
fn check_size(width: u64, height: u64, format: ImageFormat, file_bytes: usize) -> Result<(), Fault> {
    let texels = width.saturating_mul(height);
    let room = match format {
        // Each block of 8 × 8 takes a bit at the least.
        ImageFormat::Jpeg => file_bytes as u64 * 8 * 64,
        // Deflate packs 1,032 bytes into one, of 8 texels each. WebP does better on a plain colour, hence the floor.
        _ => (file_bytes as u64 * 1032 * 8).max(8192 * 8192),
    };
    let fault = match texels {
        0 => "which is empty".into(),
        _ if texels > MAX_TEXELS => format!("and the limit is {MAX_TEXELS} in all"),
        _ if width.max(height) > MAX_TEXTURE_SIDE => format!("and the limit is {MAX_TEXTURE_SIDE} a side"),
        _ if texels > room => format!("which its {file_bytes} bytes cannot hold"),
        _ => return Ok(()),
    };
    Err(format!("it declares {width} × {height} texels, {fault}").into())
}

/// Whether the end marker follows the start of the first scan.
fn jpeg_is_whole(bytes: &[u8]) -> bool {
    // Segments are stepped over, because one of them may hold a thumbnail with an end marker of its own.
    let mut rest = &bytes[2..];
    while let [0xFF, 0xC0..=0xCF | 0xDB..=0xFE, high, low, ..] = *rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    rest.windows(2).rev().any(|marker| marker == [0xFF, 0xD9])
}

/// Zeros that cost nothing until they are written to.
fn zeroed<T: Pod>(count: usize) -> Result<Vec<T>, Fault> {
    bytemuck::try_zeroed_vec(count).map_err(|()| "there is not enough memory for its texels".into())
}

/// Decodes into the front of the final buffer, then spreads the texels out from the back, so no second one is needed.
fn read_rgba<T: Pod>(decoder: impl ImageDecoder, opaque: T) -> Result<Vec<[T; 4]>, Fault> {
    let (width, height) = decoder.dimensions();
    let (count, channels) = (width as usize * height as usize, usize::from(decoder.color_type().channel_count()));
    let mut texels = zeroed::<[T; 4]>(count)?;
    let values = texels.as_flattened_mut();
    decoder.read_image(bytemuck::cast_slice_mut(&mut values[..count * channels]))?;
    match channels {
        1 => spread(values, |[grey]| [grey, grey, grey, opaque]),
        2 => spread(values, |[grey, alpha]| [grey, grey, grey, alpha]),
        3 => spread(values, |[red, green, blue]| [red, green, blue, opaque]),
        _ => {}
    }
    Ok(texels)
}

fn spread<T: Copy, const N: usize>(values: &mut [T], widen: impl Fn([T; N]) -> [T; 4]) {
    // Going through a small copy keeps source and target apart, which lets the inner loop be vectorised.
    const STRETCH: usize = 1024;
    let (count, mut narrow) = (values.len() / 4, Vec::new());
    for start in (0..count).step_by(STRETCH).rev() {
        narrow.clear();
        narrow.extend_from_slice(&values.as_chunks().0[start..count.min(start + STRETCH)]);
        values.as_chunks_mut().0[start..].iter_mut().zip(&narrow).for_each(|(wide, &texel)| *wide = widen(texel));
    }
}
