//! Estimates how much of the picture a model's own lamps light.

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::FULL_LIGHT;
use super::measure::{EVERYWHERE, Obstacles, all_round, around, centre, lamp_radiance};
use crate::scene::{Mesh, Projection};
use crate::{Ray, Result, Scene, Triangle};

/// The least radiance that lamps must come to when it is spread over every surface. A Cornell box has about 0.1.
const ENOUGH: f64 = 0.02;

/// The share of full light from which a place counts as lit.
const DIM: f64 = 0.03;

const LAMP_SAMPLES: usize = 16;

/// A lamp's triangle, and the power of all up to it.
struct Lamp {
    triangle: Triangle,
    one_sided: bool,
    power_so_far: f64,
}

/// The share of the surfaces in view that get direct light from lamps. Without a camera, the view is from +Z.
pub fn share(scene: &Scene) -> Result<f32> {
    let lamps = lamps(scene);
    let Some(power) = lamps.last().map(|lamp| lamp.power_so_far) else { return Ok(0.0) };
    let (area, middle) = area_and_middle(scene);
    let pick = |share: f64| &lamps[lamps.partition_point(|lamp| lamp.power_so_far < share * power)];
    // A room that is closed to the front is told with one ray, which needs hardly any tree.
    let inside = centre(pick(0.5).triangle).lerp(middle, 0.25).as_vec3();
    let outward = Ray { t_max: f32::MAX, ..Ray::new(inside, Vec3::Z) };
    let is_shut = || {
        let walls = Obstacles::new(scene, around([&outward]), |material, triangle| {
            !material.hide_back || triangle.facing().z > 0.0
        })?;
        Ok(walls.tracer.any_hit(&outward).is_some())
    };
    if power <= ENOUGH * area || (scene.camera.eye.is_none() && is_shut()?) {
        return Ok(0.0);
    }

    let (eye, sights) = view(scene);
    let walls = Obstacles::new(scene, EVERYWHERE, |material, triangle| {
        !material.hide_back || triangle.facing().dot(eye.as_dvec3() - centre(triangle)) > 0.0
    })?;
    let is_lit = |sight: DVec3| {
        let ray = Ray::new(eye, sight.as_vec3());
        let hit = walls.tracer.closest_hit(&ray)?;
        let normal = walls.triangles[hit.triangle as usize].facing().normalize() * if hit.front { 1.0 } else { -1.0 };
        let from_lamp = |sample: usize| {
            let lamp = pick((sample as f64 + 0.5) / LAMP_SAMPLES as f64);
            let way = centre(lamp.triangle) - ray.at(hit.t).as_dvec3();
            let slant = -lamp.triangle.facing().normalize().dot(way);
            let slant = if lamp.one_sided { slant.max(0.0) } else { slant.abs() };
            // Both ends are spared, as either may lie in a wall.
            let shadow = Ray { t_min: 1e-3, t_max: 1.0 - 1e-3, ..Ray::new(ray.at(hit.t), way.as_vec3()) };
            let is_clear = walls.tracer.any_hit(&shadow).is_none();
            f64::from(is_clear) * slant * normal.dot(way).max(0.0) / way.length_squared().powi(2)
        };
        let irradiance = (0..LAMP_SAMPLES).map(from_lamp).sum::<f64>() * power / LAMP_SAMPLES as f64;
        Some(irradiance > DIM * f64::from(FULL_LIGHT))
    };
    let seen = Vec::from_iter(sights.filter_map(is_lit));
    Ok(seen.iter().filter(|&&is_lit| is_lit).count() as f32 / seen.len().max(1) as f32)
}

/// The eye, and directions across the middle of the picture.
fn view(scene: &Scene) -> (Vec3, impl Iterator<Item = DVec3>) {
    let (bounds, camera) = (scene.bounds(), &scene.camera);
    let target = camera.target.unwrap_or(bounds.centre());
    let eye = camera.eye.unwrap_or(target + 2.0 * bounds.size().max_element() * Vec3::Z);
    let fov = if let Projection::Perspective { fov } = camera.projection { fov } else { 40.0 };
    let forward = (target.as_dvec3() - eye.as_dvec3()).normalize_or(DVec3::NEG_Z);
    let spread = libm::sin(0.5 * f64::from(fov).to_radians());
    (eye, all_round().map(move |way| forward + spread * way))
}

fn lamps(scene: &Scene) -> Vec<Lamp> {
    let (mut lamps, mut power_so_far) = (Vec::new(), 0.0);
    for mesh in &scene.meshes {
        let material = &scene.materials[mesh.material];
        let Some(radiance) = lamp_radiance(material) else { continue };
        for triangle in mesh.corners().filter(Triangle::has_area) {
            power_so_far += f64::from(radiance) * triangle.facing().length();
            lamps.push(Lamp { triangle, one_sided: material.one_sided, power_so_far });
        }
    }
    lamps
}

fn area_and_middle(scene: &Scene) -> (f64, DVec3) {
    let add = |sums: (f64, DVec3), (area, moment)| (sums.0 + area, sums.1 + moment);
    let of_triangle = |triangle: Triangle| {
        let area = triangle.facing().length();
        (area, area * centre(triangle))
    };
    let of_mesh =
        |mesh: &Mesh| mesh.corners().filter(Triangle::is_finite).map(of_triangle).fold(Default::default(), add);
    // Summed in order, so that the threads change no bit.
    let (area, moment) =
        Vec::from_par_iter(scene.meshes.par_iter().map(of_mesh)).into_iter().fold(Default::default(), add);
    (area, moment / area)
}
