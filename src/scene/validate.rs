//! Checks a scene that a program has built, so that no value in it can cause a panic or a NaN.

use glam::Vec3;

use super::{Camera, Image, Light, Material, Mesh, Projection, Relief, Scene, Settings, Texels, Texture};
use crate::limits::{
    MAX_COORDINATE, MAX_PICTURE_PIXELS, MAX_PICTURE_SIDE, MAX_TEXELS, MAX_TEXTURE_SIDE, MAX_TRIANGLES,
};
use crate::{Error, Result};

macro_rules! require {
    ($holds:expr, $($message:tt)+) => {
        match $holds {
            true => {}
            false => return Err(Error::new(format!($($message)+))),
        }
    };
}

fn is_radiance(value: Vec3) -> bool {
    value.is_finite() && value.min_element() >= 0.0
}

fn is_position(value: Vec3) -> bool {
    value.abs().cmple(Vec3::splat(MAX_COORDINATE)).all()
}

fn is_direction(value: Vec3) -> bool {
    value.as_dvec3().try_normalize().is_some()
}

impl Scene {
    /// Says what is wrong, if the scene cannot be rendered.
    pub fn validate(&self) -> Result<()> {
        self.settings.validate()?;
        let count = self.triangle_count();
        require!(count <= MAX_TRIANGLES, "{count} triangles are more than the limit of {MAX_TRIANGLES}");
        for (index, mesh) in self.meshes.iter().enumerate() {
            require!(
                mesh.material < self.materials.len(),
                "mesh {index} uses material {}, which does not exist",
                mesh.material
            );
            mesh.validate().map_err(|error| Error::new(format!("mesh {index}: {error}")))?;
        }
        for material in &self.materials {
            material.validate().map_err(|error| Error::new(format!("material `{}`: {error}", material.name)))?;
        }
        self.lights.iter().try_for_each(Light::validate)?;
        if let Some(sky) = &self.environment {
            require!(is_radiance(sky.color) && sky.rotation.is_finite(), "the sky must be finite and not negative");
            sky.image.iter().try_for_each(|image| image.validate())?;
        }
        self.camera.validate()
    }
}

impl Camera {
    pub(crate) fn validate(&self) -> Result<()> {
        let points = self.eye.iter().chain(&self.target);
        require!(points.copied().all(is_position), "the camera's eye and target must lie within ±{MAX_COORDINATE:e}");
        require!(self.eye.is_none() || self.eye != self.target, "the camera's eye and target are the same point");
        require!(is_direction(self.up), "the camera's `up` must be finite and not zero");
        require!((0.0..MAX_COORDINATE).contains(&self.aperture), "the aperture must be 0 or more");
        let is_length = |length: Option<f32>| length.is_none_or(|length| length > 0.0 && length < MAX_COORDINATE);
        require!(is_length(self.focus_distance), "the focus distance must be above 0");
        match self.projection {
            Projection::Perspective { fov } => {
                require!(fov > 0.0 && fov < 180.0, "the field of view must be above 0 and below 180 degrees")
            }
            Projection::Orthographic { height } => require!(is_length(height), "the view's height must be above 0"),
        }
        Ok(())
    }
}

impl Settings {
    /// Says what is wrong, if no picture can be rendered with these settings.
    pub fn validate(&self) -> Result<()> {
        let Self { width, height, .. } = *self;
        require!(width > 0 && height > 0, "a picture of {width} × {height} has no pixels");
        require!(
            width.max(height) <= MAX_PICTURE_SIDE && u64::from(width) * u64::from(height) <= MAX_PICTURE_PIXELS,
            "{width} × {height} is past the limit of {MAX_PICTURE_SIDE} pixels a side and {MAX_PICTURE_PIXELS} in all"
        );
        require!(self.samples > 0, "a pixel needs at least 1 sample");
        require!(self.clamp.is_none_or(|clamp| clamp > 0.0), "the clamp must be above 0");
        if let Some(crop) = self.crop {
            let fits = |start: u32, size: u32, whole: u32| size > 0 && start < whole && size <= whole - start;
            require!(
                fits(crop.x, crop.width, width) && fits(crop.y, crop.height, height),
                "a crop of {} × {} at {},{} is empty or reaches outside the picture of {width} × {height}",
                crop.width,
                crop.height,
                crop.x,
                crop.y
            );
        }
        Ok(())
    }
}

impl Mesh {
    fn validate(&self) -> Result<()> {
        let count = self.positions.len();
        let lengths =
            [self.normals.len(), self.uvs.len(), self.second_uvs.len(), self.colors.len(), self.tangents.len()];
        require!(
            lengths.iter().all(|&length| length == 0 || length == count),
            "an attribute does not have {count} values"
        );
        let highest = self.triangles.as_flattened().iter().max();
        require!(
            highest.is_none_or(|&index| (index as usize) < count),
            "a triangle uses a vertex past the last of {count}"
        );
        require!(!self.reaches_too_far(), "a coordinate is past the limit of ±{MAX_COORDINATE:e}");
        Ok(())
    }
}

impl Material {
    fn validate(&self) -> Result<()> {
        let numbers = [&self.roughness, &self.metallic, &self.transmission, &self.opacity];
        require!(
            is_radiance(self.color.value) && is_radiance(self.emission.value),
            "colours must be finite and not negative"
        );
        require!(numbers.iter().all(|number| number.value.is_finite()), "its numbers must be finite");
        require!(self.ior > 0.0 && self.ior.is_finite(), "its index of refraction must be above 0");
        self.textures().try_for_each(|texture| texture.image.validate())
    }

    /// Every texture that it uses.
    pub fn textures(&self) -> impl Iterator<Item = &Texture> {
        let numbers = [&self.roughness, &self.metallic, &self.transmission, &self.opacity];
        let relief = self.relief.iter().map(|(Relief::Normals { texture, .. } | Relief::Bump { texture, .. })| texture);
        let numbers = numbers.into_iter().filter_map(|number| Some(&number.texture.as_ref()?.0));
        self.color.texture.iter().chain(&self.emission.texture).chain(numbers).chain(relief)
    }
}

impl Image {
    fn validate(&self) -> Result<()> {
        let count = match &self.texels {
            Texels::Bytes(texels) => texels.len(),
            Texels::Words(texels) => texels.len(),
            Texels::Floats(texels) => texels.len(),
        };
        require!(
            count > 0 && count as u64 == u64::from(self.width) * u64::from(self.height),
            "{self:?} has {count} texels"
        );
        require!(
            count as u64 <= MAX_TEXELS && u64::from(self.width.max(self.height)) <= MAX_TEXTURE_SIDE,
            "{self:?} is past the limit of {MAX_TEXELS} texels, or of {MAX_TEXTURE_SIDE} along a side"
        );
        Ok(())
    }
}

impl Light {
    pub(crate) fn validate(&self) -> Result<()> {
        let sound = match *self {
            Self::Sun { direction, irradiance, angle } => {
                is_direction(direction) && is_radiance(irradiance) && (0.0..180.0).contains(&angle)
            }
            Self::Point { position, intensity } => is_position(position) && is_radiance(intensity),
            Self::Spot { position, direction, intensity, inner_angle, outer_angle } => {
                let cone =
                    is_direction(direction) && 0.0 <= inner_angle && inner_angle <= outer_angle && outer_angle <= 180.0;
                cone && is_position(position) && is_radiance(intensity)
            }
        };
        require!(sound, "a value is out of range in {self:?}");
        Ok(())
    }
}
