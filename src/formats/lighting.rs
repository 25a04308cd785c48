//! What a model's file leaves unsaid about its light: whether it needs a sky, and which way its lamps shine.

use std::f32::consts::PI;

use glam::{DVec3, Vec3};

use crate::geometry::{Aabb, Ray, Triangle};
use crate::scene::{Environment, Light, Material, Mesh, Model, Scene};
use crate::{Engine, Result, Tracer};

/// The irradiance that shows a white surface as white. A sky of radiance 1 gives it.
pub(super) const FULL_LIGHT: f32 = PI;

/// Gives the neutral sky to a scene that has some light of its own, but too little to be seen by: a glowing dial, say.
/// The renderer sees to scenes with none.
pub(super) fn fill_in(scene: &mut Scene) -> Result<()> {
    let glows = scene.meshes.iter().any(|mesh| scene.materials[mesh.material].emission.value != Vec3::ZERO);
    if (glows && !is_lit_by_lamps(scene)?) || (!glows && !scene.lights.is_empty()) {
        // Some sky always stays: without it, metal has nothing to reflect and shadows are black.
        let lacking = (1.0 - typical_irradiance(scene) / FULL_LIGHT).max(0.2);
        scene.environment = Some(Environment { color: Vec3::splat(lacking), ..Environment::neutral() });
    }
    Ok(())
}

/// What the sun, point and spot lights give the better-lit parts of the scene, leaving shadows and slopes aside.
pub(super) fn typical_irradiance(scene: &Scene) -> f32 {
    let places = scene.triangles().step_by(scene.triangle_count() / 256 + 1).map(|triangle| centre(triangle).as_vec3());
    let at = |place| scene.lights.iter().map(|light| irradiance(light, place)).sum::<Vec3>().max_element();
    let mut lit: Vec<f32> = places.map(at).filter(|value| value.is_normal()).collect();
    lit.sort_by(f32::total_cmp);
    lit.get(lit.len() * 3 / 4).copied().unwrap_or(0.0)
}

fn irradiance(light: &Light, place: Vec3) -> Vec3 {
    match *light {
        Light::Sun { irradiance, .. } => irradiance,
        Light::Spot { position, direction, outer_angle, .. }
            if direction.dot((place - position).normalize()) < libm::cosf(outer_angle.to_radians()) =>
        {
            Vec3::ZERO
        }
        Light::Point { position, intensity } | Light::Spot { position, intensity, .. } => {
            intensity / place.distance_squared(position)
        }
    }
}

/// Whether lamps shine into the scene, as in a room, and not merely out of it, as headlights do.
fn is_lit_by_lamps(scene: &Scene) -> Result<bool> {
    // The lamps' radiance, spread over every surface. A Cornell box has about 0.1.
    const ENOUGH: f64 = 0.02;
    let (area, moment) = scene.triangles().filter(Triangle::is_finite).fold((0.0, DVec3::ZERO), |sums, triangle| {
        let area = facing(triangle).length();
        (sums.0 + area, sums.1 + area * centre(triangle))
    });
    let (middle, mut shed, mut strongest) = (moment / area, 0.0, (0.0, DVec3::ZERO));
    for mesh in &scene.meshes {
        let Some(radiance) = lamp_radiance(&scene.materials[mesh.material]) else { continue };
        for lamp in mesh.corners().filter(|&lamp| facing(lamp).dot(middle - centre(lamp)) > 0.0) {
            let power = f64::from(radiance) * facing(lamp).length();
            shed += power;
            if power > strongest.0 {
                strongest = (power, centre(lamp));
            }
        }
    }
    // Without a camera the scene is seen from +Z, and from there a closed room would be black.
    let to_viewer = Ray { t_max: f32::MAX, ..Ray::new(strongest.1.lerp(middle, 0.25).as_vec3(), Vec3::Z) };
    let is_hidden = || Ok(obstacles(scene, &[to_viewer], |_| true)?.any_hit(&to_viewer).is_some());
    Ok(shed > ENOUGH * area && (scene.camera.eye.is_some() || !is_hidden()?))
}

/// Darkens the back of each flat lamp that is mounted on a wall or ceiling, as a Cornell box's is.
///
/// MTL cannot say which face shines. A back that did would fill the slit behind it with light, which no light sample
/// can aim at, and which speckles the whole room.
pub(super) fn mount_lamps(scene: &mut Scene) -> Result<()> {
    let mut lamps = vec![Vec::new(); scene.materials.len()];
    for mesh in scene.meshes.iter().filter(|mesh| lamp_radiance(&scene.materials[mesh.material]).is_some()) {
        lamps[mesh.material].extend(mesh.corners().filter(Triangle::has_area));
    }
    let feelers: Vec<Vec<[Ray; 2]>> = lamps.iter().map(|lamp| feelers(lamp)).collect();
    if feelers.iter().all(Vec::is_empty) {
        return Ok(());
    }
    let walls = obstacles(scene, feelers.concat().as_flattened(), is_opaque)?;
    let is_mounted = |[front, back]: &[Ray; 2]| walls.any_hit(back).is_some() && walls.any_hit(front).is_none();
    for (material, feelers) in scene.materials.iter_mut().zip(feelers) {
        material.one_sided = !feelers.is_empty() && feelers.iter().all(is_mounted);
    }
    Ok(())
}

/// Short rays from the front and the back of a lamp, near the corners of some of its triangles. None unless it is flat.
fn feelers(lamp: &[Triangle]) -> Vec<[Ray; 2]> {
    let area: f64 = lamp.iter().map(|&triangle| facing(triangle).length()).sum();
    let front = lamp.iter().map(|&triangle| facing(triangle)).sum::<DVec3>() / area;
    let reach = (0.1 * area.sqrt() * front).as_vec3();
    let places = |&triangle: &Triangle| triangle.0.map(|corner| corner.lerp(centre(triangle).as_vec3(), 0.3));
    let rays = |origin| [reach, -reach].map(|direction| Ray { t_max: 1.0, ..Ray::new(origin, direction) });
    let some = lamp.iter().step_by(lamp.len() / 64 + 1).take_while(|_| front.length() > 0.99);
    some.flat_map(places).map(rays).collect()
}

/// Textured emission, and any that is no brighter than white, is decoration and no lamp.
fn lamp_radiance(Material { emission, .. }: &Material) -> Option<f32> {
    Some(emission.value.max_element()).filter(|&radiance| emission.texture.is_none() && radiance > 1.0)
}

fn is_opaque(material: &Material) -> bool {
    let is_solid = material.opacity.value == 1.0 && material.opacity.texture.is_none();
    is_solid && material.model != Model::Glass && material.transmission.value == 0.0
}

/// The triangles that give off no light and could stop one of these rays, of those whose material `counts`.
fn obstacles(scene: &Scene, rays: &[Ray], counts: impl Fn(&Material) -> bool) -> Result<Tracer> {
    let ends = rays.iter().flat_map(|ray| [ray.origin, ray.at(ray.t_max)]);
    let around = ends.map(Aabb::point).fold(Aabb::EMPTY, Aabb::union);
    let is_obstacle = |material: &Material| material.emission.value == Vec3::ZERO && counts(material);
    let meshes = scene.meshes.iter().filter(|mesh| is_obstacle(&scene.materials[mesh.material]));
    let near: Vec<_> = meshes.flat_map(Mesh::corners).filter(|triangle| triangle.bounds().meets(around)).collect();
    Tracer::new(&near, &Engine::default())
}

fn centre(Triangle(corners): Triangle) -> DVec3 {
    corners.iter().map(|corner| corner.as_dvec3()).sum::<DVec3>() / 3.0
}

/// The front normal, as long as the triangle's area.
fn facing(Triangle([a, b, c]): Triangle) -> DVec3 {
    0.5 * (b - a).as_dvec3().cross((c - a).as_dvec3())
}
