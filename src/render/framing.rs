//! Completes a camera, so that the whole scene shows.

use glam::{DQuat, DVec3, Vec3};

use crate::geometry::{Aabb, Triangle};
use crate::scene::{Camera, Mesh, Projection, Scene};

/// The picture is this much larger than the scene's outline.
const MARGIN: f64 = 1.1;

/// The camera's right, up and forward directions. Looking straight along `up`, the far side of the scene is up.
pub fn basis(forward: DVec3, up: Vec3) -> [DVec3; 3] {
    let forward = forward.try_normalize().unwrap_or(DVec3::NEG_Z);
    let candidates = [up.as_dvec3().normalize(), DVec3::NEG_Z, DVec3::Y].map(|up| forward.cross(up));
    let right = candidates.into_iter().find(|right| right.length() > 1e-7).unwrap_or(DVec3::X).normalize();
    [right, right.cross(forward), forward]
}

/// The scene's camera, with nothing left to choose.
pub fn complete(scene: &Scene) -> Camera {
    let mut camera = scene.camera;
    if camera.eye.is_some()
        && camera.target.is_some()
        && camera.projection != (Projection::Orthographic { height: None })
    {
        return camera;
    }
    let bounds = widest(scene, Aabb::EMPTY, |bounds, triangle| bounds.union(triangle.bounds()));
    let (low, high) = (bounds.min.as_dvec3(), bounds.max.as_dvec3());
    let (centre, size) = if low.is_finite() { (0.5 * (low + high), high - low) } else { (DVec3::ZERO, DVec3::ONE) };
    let upright = DQuat::from_rotation_arc(DVec3::Y, camera.up.as_dvec3().normalize());
    let target = camera.target.map_or(centre, |target| target.as_dvec3());
    let forward = camera.eye.map_or_else(
        || -from_the_front(scene, upright * outlook(scene, (upright.inverse() * size).abs())),
        |eye| target - eye.as_dvec3(),
    );
    let [right, up, forward] = basis(forward, camera.up);

    // The most, over all corners, of a measure of half the height of the view that holds it and how far it is in front.
    let aspect = f64::from(scene.settings.width) / f64::from(scene.settings.height);
    let least = 1e-3 * size.length();
    let most = |measure: &dyn Fn(f64, f64) -> f64| {
        let of = |at: DVec3| measure(MARGIN * at.dot(up).abs().max(at.dot(right).abs() / aspect), -at.dot(forward));
        widest(scene, least, |most, triangle| {
            triangle.0.iter().map(|corner| of(corner.as_dvec3() - target)).fold(most, f64::max)
        })
    };
    let distance = match &mut camera.projection {
        Projection::Perspective { fov } => {
            let slope = libm::tan(0.5 * f64::from(*fov).to_radians());
            most(&|half, before| before + (half / slope).max(least))
        }
        Projection::Orthographic { height } => {
            height.get_or_insert_with(|| 2.0 * most(&|half, _| half) as f32);
            size.length() + (target - centre).length()
        }
    };
    let eye = *camera.eye.get_or_insert((target - distance * forward).as_vec3());
    camera.target =
        Some(if eye == target.as_vec3() { (target + size.length() * forward).as_vec3() } else { target.as_vec3() });
    camera
}

/// Widens `start` by each triangle that can be seen. Whether one has an area is slow to tell, and matters for few.
fn widest<T: Copy + PartialEq>(scene: &Scene, start: T, widen: impl Fn(T, Triangle) -> T) -> T {
    let meshes = scene.meshes.iter().filter(|mesh| scene.materials[mesh.material].opacity.value > 0.0);
    meshes.flat_map(Mesh::corners).fold(start, |so_far, triangle| {
        let wider = widen(so_far, triangle);
        if wider != so_far && triangle.has_area() { wider } else { so_far }
    })
}

/// From the scene towards the eye, were +Y up: a little to the right and above, unless the scene would be seen nearly edge-on.
fn outlook(scene: &Scene, size: DVec3) -> DVec3 {
    // A scene that is lit by its own lamps alone is most often a stage, open to the front.
    let has_lamps = scene.meshes.iter().any(|mesh| scene.materials[mesh.material].emission.value != Vec3::ZERO);
    let usual = if has_lamps && scene.environment.is_none() { DVec3::Z } else { DVec3::new(0.4, 0.3, 1.0) };
    let faces = DVec3::new(size.y * size.z, size.x * size.z, size.x * size.y);
    if usual.normalize().dot(faces) >= 0.4 * faces.max_element() {
        usual
    } else if faces.y >= faces.x {
        DVec3::new(0.2, 1.0, 0.8)
    } else {
        DVec3::new(1.0, 0.3, 0.4)
    }
}

/// `outlook`, or the same from behind if little but hidden back faces would be seen from there.
fn from_the_front(scene: &Scene, outlook: DVec3) -> DVec3 {
    if !scene.materials.iter().any(|material| material.hide_back) {
        return outlook;
    }
    let (mut seen, mut hidden) = (0.0, 0.0);
    for mesh in &scene.meshes {
        for triangle in mesh.corners().filter(Triangle::is_finite) {
            let area = triangle.facing().dot(outlook);
            *(if area < 0.0 && scene.materials[mesh.material].hide_back { &mut hidden } else { &mut seen }) +=
                area.abs();
        }
    }
    if seen < 0.1 * hidden { -outlook } else { outlook }
}
