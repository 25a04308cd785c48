//! What every loader promises, whatever it was given.

use std::path::Path;

use leaftrace::Result;
use leaftrace::formats::Loaded;

/// Either the scene can be rendered, or the error names the file.
pub fn assert_sound(path: &Path, loaded: Result<Loaded>) {
    let scene = match loaded {
        Ok(loaded) => loaded.scene,
        Err(error) => return assert_eq!(error.path.as_deref(), Some(path), "{error}"),
    };
    scene.validate().unwrap();
    for mesh in &scene.meshes {
        assert!(mesh.colors.iter().all(|color| color.to_array().iter().all(|value| (0.0..=1.0).contains(value))));
    }
    for material in &scene.materials {
        let [red, green, blue] = material.color.value.to_array();
        let shares = [red, green, blue, material.roughness.value, material.metallic.value, material.opacity.value];
        assert!(shares.iter().all(|share| (0.0..=1.0).contains(share)), "{material:?}");
    }
}
