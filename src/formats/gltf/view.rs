//! Cameras and punctual lights. Both face down their node's −Z.

use std::f32::consts::FRAC_PI_4;

use glam::{DAffine3, DVec3, Vec3};

use super::fault::{Checked, fault};
use super::material::radiance;
use super::schema;
use crate::formats::lighting::{FULL_LIGHT, typical_irradiance};
use crate::scene::{Camera, Light, Projection, Scene};

/// Sets the scene's camera, and gives the picture the camera's shape.
pub(super) fn set_camera(scene: &mut Scene, json: &schema::Camera, world: DAffine3) -> Checked<()> {
    let (projection, aspect) = match (&json.perspective, &json.orthographic) {
        (Some(lens), _) if lens.yfov > 0.0 && lens.yfov.to_degrees() < 180.0 => {
            (Projection::Perspective { fov: lens.yfov.to_degrees() }, lens.aspect_ratio)
        }
        (None, Some(view)) if (2.0 * view.ymag).is_normal() => {
            (Projection::Orthographic { height: Some(2.0 * view.ymag.abs()) }, Some((view.xmag / view.ymag).abs()))
        }
        _ => return Err(fault("it needs a yfov between 0 and π, or a ymag that is not 0")),
    };
    let (eye, up) = (world.translation.as_vec3(), axis(world, DVec3::Y));
    // A target as far off as the scene keeps the direction exact at any scale, and is a fair place to focus.
    let first = scene.meshes.iter().filter_map(|mesh| mesh.positions.first());
    let distance =
        first.map(|point| point.distance(eye)).filter(|length| length.is_normal()).fold(eye.length(), f32::max);
    let target = eye + axis(world, DVec3::NEG_Z) * if distance > 0.0 { distance } else { 1.0 };
    scene.camera = Camera { eye: Some(eye), target: Some(target), up, projection, ..Camera::default() };
    if let Some(aspect) = aspect.filter(|aspect| (0.1..=10.0).contains(aspect)) {
        let longer = scene.settings.width as f32;
        scene.settings.width = (longer * aspect.min(1.0)).round() as u32;
        scene.settings.height = (longer / aspect.max(1.0)).round() as u32;
    }
    scene.camera.validate().map_err(fault)
}

pub(super) fn light(json: &schema::Light, world: DAffine3) -> Checked<Light> {
    let intensity = radiance(json.color.map_or(Vec3::ONE, Vec3::from) * json.intensity.unwrap_or(1.0));
    let (position, direction) = (world.translation.as_vec3(), axis(world, DVec3::NEG_Z));
    let outer_angle = json.spot.outer_cone_angle.unwrap_or(FRAC_PI_4).to_degrees().clamp(1e-3, 90.0);
    let inner_angle = json.spot.inner_cone_angle.to_degrees().clamp(0.0, outer_angle);
    let light = match json.kind.as_str() {
        "directional" => Light::Sun { direction, irradiance: intensity, angle: 0.0 },
        "point" => Light::Point { position, intensity },
        "spot" => Light::Spot { position, direction, intensity, inner_angle, outer_angle },
        _ => return Err(fault("its light's type is not directional, point or spot")),
    };
    light.validate().map_err(fault)?;
    Ok(light)
}

/// glTF states lux and candela but no exposure, and files disagree by orders of magnitude on what is bright.
/// One factor for all lights keeps their balance.
pub(super) fn expose_lights(scene: &mut Scene) {
    // Blender multiplies its own units by this, and most other programs write theirs unchanged.
    const LUMENS_PER_WATT: f32 = 683.0;
    const GLARE: f32 = 4.0;
    let brightness = typical_irradiance(scene) / FULL_LIGHT;
    let divisor = match brightness {
        _ if brightness <= GLARE => 1.0,
        _ if (1.0 / GLARE..=GLARE).contains(&(brightness / LUMENS_PER_WATT)) => LUMENS_PER_WATT,
        _ => brightness,
    };
    for light in &mut scene.lights {
        match light {
            Light::Sun { irradiance, .. } => *irradiance /= divisor,
            Light::Point { intensity, .. } | Light::Spot { intensity, .. } => *intensity /= divisor,
        }
    }
}

fn axis(world: DAffine3, local: DVec3) -> Vec3 {
    world.transform_vector3(local).normalize_or(local).as_vec3()
}
