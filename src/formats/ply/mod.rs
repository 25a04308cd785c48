//! Stanford PLY files, text or binary: polygons or strips, with normals, texture coordinates and colours.
//!
//! Memory is taken as data arrives, never on the word of the header.

mod body;
mod elements;

use std::collections::HashMap;
use std::path::Path;

use glam::{Vec2, Vec3, Vec4};
use ply_rs_bw::ply::Header;

use self::body::Body;
use self::elements::Elements;
use super::polygon::triangulate;
use super::{Loaded, Shelf};
use crate::scene::{ColorInput, Material, Mesh, Texture};
use crate::{Error, Result, Scene};

/// Reads a PLY file. Triangles keep the order of the file, and are flat unless its vertices have normals.
pub(super) fn load(path: &Path, shelf: &Shelf) -> Result<Loaded> {
    let bytes = body::read(path)?;
    let (header, mut body) = Body::open(path, &bytes)?;
    let elements = Elements::read(&header, &mut body)?;
    drop(bytes);
    if elements.face_sizes.is_empty() {
        let cause = match header.elements.get("face").filter(|faces| faces.count > 0) {
            Some(_) => "none has three corners; are the counts in its header right?",
            None => "a cloud of points makes no surface",
        };
        return Err(Error::in_file(path, format!("the file has no faces: {cause}")));
    }

    let mut warnings = Vec::new();
    let has_uvs = !elements.vertices.uvs.is_empty() || !elements.corner_uvs.is_empty();
    let mut materials = if has_uvs { textured_materials(path, shelf, &header, &mut warnings) } else { Vec::new() };
    let has_colors = !elements.vertices.colors.is_empty() || !elements.face_colors.is_empty();
    let mut meshes = meshes(elements, materials.len());
    materials.resize_with(materials.len().max(1), Material::default);
    for mesh in &mut meshes {
        let color = &mut materials[mesh.material].color;
        if color.texture.is_some() {
            // A scan's vertex colours repeat its texture, and the two multiplied would be too dark.
            mesh.colors = Vec::new();
        } else if has_colors {
            color.value = Vec3::ONE;
        }
    }
    Ok(Loaded { scene: Scene { meshes, materials, ..Scene::default() }, warnings })
}

/// One material for each `comment TextureFile NAME`, which is how MeshLab and photogrammetry tools name pictures.
fn textured_materials(path: &Path, shelf: &Shelf, header: &Header, warnings: &mut Vec<Error>) -> Vec<Material> {
    let comments = header.comments.iter().filter_map(|comment| comment.split_once(char::is_whitespace));
    let names = comments.filter(|(key, _)| key.eq_ignore_ascii_case("TextureFile")).map(|(_, name)| name.trim());
    let files: Vec<_> = names.map(|name| (name, shelf.finder.find(path.parent().unwrap_or(path), name))).collect();
    let pictures = shelf.pictures(files.iter().filter_map(|(_, file)| file.clone()));
    let material = |(name, file): (&str, Option<_>)| {
        let missing = || Err(Error::in_file(path, format!("the texture `{name}` was not found")));
        let image = file.map_or_else(missing, |file| pictures[&file].clone()).map_err(|fault| warnings.push(fault));
        let color = image.map(|image| ColorInput { value: Vec3::ONE, texture: Some(Texture::new(image)) });
        Material { color: color.unwrap_or(Material::default().color), ..Material::default() }
    };
    files.into_iter().map(material).collect()
}

/// One mesh, or one for each stretch of faces that share a texture.
fn meshes(elements: Elements, textures: usize) -> Vec<Mesh> {
    let Elements { mut vertices, corners, face_sizes, corner_uvs, face_colors, face_textures, .. } = elements;
    let faces = face_sizes.iter().scan(0, |end, &size| {
        *end += size as usize;
        Some(*end - size as usize..*end)
    });
    if corner_uvs.is_empty() && face_colors.is_empty() && face_textures.is_empty() {
        faces.for_each(|face| triangulate(&vertices.positions, &corners[face], &mut vertices.triangles));
        return vec![vertices];
    }

    // What a face says about its corners splits a vertex wherever two faces disagree.
    let (mut meshes, mut known, mut polygon) = (Vec::<Mesh>::new(), HashMap::new(), Vec::new());
    for (at, face) in faces.enumerate() {
        let material = face_textures.get(at).map(|&texture| texture as usize).filter(|&at| at < textures).unwrap_or(0);
        let mut mesh = meshes.pop_if(|mesh| mesh.material == material).unwrap_or_else(|| {
            known = HashMap::new();
            Mesh { material, ..Mesh::default() }
        });
        polygon.clear();
        for corner in face {
            let vertex = corners[corner] as usize;
            let uv: Option<Vec2> = corner_uvs.get(corner).or(vertices.uvs.get(vertex)).copied();
            let color: Option<Vec4> = vertices.colors.get(vertex).or(face_colors.get(at)).copied();
            let uv_bits: [u32; 2] = bytemuck::cast(uv.unwrap_or_default());
            let color_bits: [u32; 3] = bytemuck::cast(color.unwrap_or_default().truncate());
            polygon.push(*known.entry((corners[corner], uv_bits, color_bits)).or_insert_with(|| {
                mesh.positions.push(vertices.positions[vertex]);
                mesh.normals.extend(vertices.normals.get(vertex));
                mesh.uvs.extend(uv);
                mesh.colors.extend(color);
                mesh.positions.len() as u32 - 1
            }));
        }
        triangulate(&mesh.positions, &polygon, &mut mesh.triangles);
        meshes.push(mesh);
    }
    meshes
}
