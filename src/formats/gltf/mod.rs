//! glTF 2.0 and GLB, as docs/gltf.md describes them.
//!
//! The `gltf` crate is not used: it panics on some broken files, misreads quantised meshes, and refuses whole models
//! over parts that a still picture does not need.

mod accessor;
mod data;
mod fault;
mod glossiness;
mod material;
mod meshes;
mod nodes;
mod primitive;
mod schema;
mod texture;
mod view;

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;
use serde::de::DeserializeOwned;

use self::data::Document;
use self::fault::{Checked, Fault, fault, to_errors, with};
use self::nodes::Placed;
use self::primitive::Shape;
use self::schema::{Head, Root, Whole};
use self::texture::Textures;
use super::{Loaded, Shelf, locate, text};
use crate::scene::{Material, Mesh, Scene};
use crate::{Error, Result};

const EXTENSIONS: [&str; 14] = [
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
];

/// Reads either form; the content tells which. Materials whose names are about to be `replaced` load no textures.
pub(super) fn load(path: &Path, shelf: &Shelf, replaced: &dyn Fn(&str) -> bool) -> Result<Loaded> {
    let file = locate::read(path)?;
    let is_text = !file.starts_with(b"glTF");
    let chunks = if is_text { Ok((&file[..], &[][..])) } else { data::glb_chunks(&file) };
    let (json, binary) = chunks.map_err(|fault| to_errors(vec![fault], path, None).remove(0))?;
    let mut json = encoding_rs::UTF_8.decode(json).0;
    if json.contains('\r') {
        json = String::from_utf8_lossy(&text::with_plain_line_ends(json.as_bytes().into())).into_owned().into();
    }
    let json = json.trim_end_matches('\0');
    if !json.trim_start().starts_with('{') {
        let found = text::excerpt(json.as_bytes());
        return Err(Error::at_line(path, 1, format!("not valid glTF: expected JSON or GLB data, found {found}")));
    }
    let errors = |faults| to_errors(faults, path, is_text.then_some(json));

    // The head comes first, because the rest of another version or an unknown extension may not parse.
    check(&parse(json, path, is_text)?).map_err(|fault| errors(vec![fault]).remove(0))?;
    let root: Root = parse(json, path, is_text)?;
    let document = Document::new(&root, path.parent().unwrap_or(Path::new("")), shelf, binary);
    let mut warnings = Vec::new();
    let scene = build(&document, replaced, &mut warnings).map_err(|fault| errors(vec![fault]).remove(0))?;
    Ok(Loaded { scene, warnings: errors(warnings) })
}

fn parse<T: DeserializeOwned>(json: &str, path: &Path, is_text: bool) -> Result<T> {
    serde_json::from_str(json).map_err(|cause| {
        let error = Error::in_file(path, format!("not valid glTF: {cause:.300}"));
        Error { line: is_text.then_some(cause.line().max(1)), ..error }
    })
}

fn check(head: &Head) -> Checked<()> {
    let quoted = |name: &String| text::excerpt(name.as_bytes());
    let lacking = head.extensions_required.iter().filter(|name| !EXTENSIONS.contains(&name.as_str()));
    let lacking: Vec<String> = lacking.map(quoted).collect();
    match head.asset.version.split('.').next() {
        Some("2") if lacking.is_empty() => Ok(()),
        Some("2") => {
            let message =
                format!("it requires {}, which leaftrace lacks; export it again without", lacking.join(" and "));
            Err(fault(message).under("extensionsRequired"))
        }
        Some("") => Err(fault("not valid glTF: it has no asset.version").under("asset")),
        _ => Err(fault(format!("this is glTF {}, and only version 2 can be read", quoted(&head.asset.version)))
            .under("asset")),
    }
}

fn build(document: &Document, replaced: &dyn Fn(&str) -> bool, warnings: &mut Vec<Fault>) -> Checked<Scene> {
    let root = document.root;
    let nodes = nodes::place(root)?;
    let groups = meshes::plan(document, &nodes)?;
    if let Some(group) = groups.iter().find(|group| group.shapes.len() < root.meshes[group.mesh].primitives.len()) {
        warnings.push(fault("points and lines, here and in any later mesh, are left out").at("meshes", group.mesh));
    }
    let shapes: Vec<_> = groups.iter().flat_map(|group| group.shapes.iter().map(move |shape| (group, shape))).collect();

    let finish = |shape: &Shape| (shape.json.material, shape.json.attributes.contains_key("COLOR_0"));
    let finishes = Vec::from_iter(BTreeSet::from_iter(shapes.iter().map(|(_, shape)| finish(shape))));
    let materials = materials(document, &finishes, replaced, warnings)?;
    let none = schema::Material::default();
    let meshes = shapes.par_iter().map(|(group, shape)| {
        let json = shape.json.material.map_or(&none, |index| &root.materials[index.0]);
        let material = finishes.partition_point(|other| *other < finish(shape));
        Ok(Mesh { material, ..group.build(shape, json, &materials[material])? })
    });
    // Gathered first, so that of several faults the same one is reported on every run.
    let meshes = meshes.collect::<Vec<_>>().into_iter().collect::<Checked<_>>()?;

    let mut scene = Scene { meshes, materials, ..Scene::default() };
    if scene.triangle_count() == 0 {
        return Err(fault("its scene shows no triangles, and points and lines make no surface").under("meshes"));
    }
    add_lights_and_camera(&mut scene, root, &nodes)?;
    Ok(scene)
}

/// One material for each pair of a glTF material, if any, and whether vertex colours go with it.
fn materials(
    document: &Document,
    finishes: &[(Option<Whole>, bool)],
    replaced: &dyn Fn(&str) -> bool,
    warnings: &mut Vec<Fault>,
) -> Checked<Vec<Material>> {
    let list = &document.root.materials;
    let kept = finishes.iter().filter_map(|(index, _)| list.get((*index)?.0));
    let kept = kept.filter(|json| !replaced(json.name.as_deref().unwrap_or_default()));
    let textures = Textures::decode(document, kept.flat_map(schema::Material::textures), warnings);
    for index in finishes.iter().filter_map(|(index, _)| *index).filter(|index| list[index.0].has_third_set()) {
        let message = "only TEXCOORD_0 and one other set are read, so one of its textures is misplaced";
        warnings.push(fault(message).at("materials", index.0));
    }
    let mut baked = glossiness::Baked::new();
    let convert = |&(index, vertex_colors): &(Option<Whole>, bool)| match index {
        Some(index) => {
            with("materials", list, index, |json| material::convert(json, &textures, &mut baked, vertex_colors))
        }
        None => Ok(material::plain(vertex_colors)),
    };
    finishes.iter().map(convert).collect()
}

fn add_lights_and_camera(scene: &mut Scene, root: &Root, nodes: &[Placed]) -> Checked<()> {
    let shown = || root.nodes.iter().zip(nodes).enumerate().filter(|(_, (_, placed))| placed.is_shown());
    for (index, (node, placed)) in shown() {
        if let Some(light) = node.extensions.punctual.light {
            let light = with("lights", &root.extensions.punctual.lights, light, Ok)
                .and_then(|json| view::light(json, placed.world));
            scene.lights.push(light.map_err(|fault| fault.at("nodes", index))?);
        }
    }
    view::expose_lights(scene);
    let first = shown().filter_map(|(index, (node, _))| Some((node.camera?, index))).min();
    first.map_or(Ok(()), |(camera, node)| {
        with("cameras", &root.cameras, camera, |json| view::set_camera(scene, json, nodes[node].world))
            .map_err(|fault| fault.at("nodes", node))
    })
}
