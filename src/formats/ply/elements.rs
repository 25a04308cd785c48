//! Picks vertices and faces out of a PLY file's elements, under the names that exporters give their properties.

use std::cell::LazyCell;
use std::collections::HashSet;

use glam::{Vec2, Vec3, Vec4};
use ply_rs_bw::ply::{ElementDef, Header, PropertyType, ScalarType};
use rayon::prelude::*;

use super::body::Body;
use crate::Result;
use crate::formats::images::vertex_color;
use crate::limits::{MAX_COORDINATE, MAX_POLYGON_CORNERS, MAX_TRIANGLES};
use crate::scene::{Mesh, is_too_far};

/// The spellings of each group of properties.
const POSITION: &[[&str; 3]] = &[["x", "y", "z"]];
const NORMAL: &[[&str; 3]] = &[["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]];
const COLOR: &[[&str; 3]] =
    &[["red", "green", "blue"], ["r", "g", "b"], ["diffuse_red", "diffuse_green", "diffuse_blue"]];
const UV: &[[&str; 2]] = &[["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]];
const CORNERS: &[[&str; 1]] = &[["vertex_indices"], ["vertex_index"]];

/// What the file says, with every index checked. What it does not say is empty.
#[derive(Default)]
pub struct Elements {
    /// Without triangles.
    pub vertices: Mesh,
    /// The vertices of all faces, one face after another.
    pub corners: Vec<u32>,
    pub corner_uvs: Vec<Vec2>,
    pub face_sizes: Vec<u32>,
    pub face_colors: Vec<Vec4>,
    pub face_textures: Vec<u32>,
}

/// One element's values: a list for each property, of length 1 for a scalar.
type Values = [Vec<f64>];

impl Elements {
    pub fn read(header: &Header, body: &mut Body) -> Result<Self> {
        let mut elements = Self::default();
        let vertex_count = header.elements.get("vertex").map_or(0, |vertices| vertices.count);
        let face_count = header.elements.get("face").map_or(0, |faces| faces.count);
        if face_count > MAX_TRIANGLES || vertex_count > 3 * MAX_TRIANGLES {
            return Err(body.fault(format!("the header declares more than the limit of {MAX_TRIANGLES} triangles")));
        }
        for element in header.elements.values().filter(|element| element.count > 0) {
            match element.name.as_str() {
                "vertex" => elements.read_vertices(element, body)?,
                "face" => elements.read_faces(element, body, vertex_count)?,
                "tristrips" if face_count == 0 => elements.read_faces(element, body, vertex_count)?,
                _ if element.properties.is_empty() => {}
                _ => each(element, body, |_| Ok(()))?,
            }
        }
        body.end_file()?;
        Ok(elements)
    }

    fn read_vertices(&mut self, element: &ElementDef, body: &mut Body) -> Result<()> {
        let position =
            find(element, POSITION).ok_or_else(|| body.fault("the header gives vertices no `x`, `y` and `z`"))?;
        let (normal, uv, color) = (find(element, NORMAL), find(element, UV), find(element, COLOR));
        // Faces nearly always come later, and then they do this check.
        let (mesh, used) = (&mut self.vertices, LazyCell::new(|| HashSet::<&u32>::from_iter(&self.corners)));
        each(element, body, |values| {
            let point = pick(values, position).into();
            if is_too_far(&point) && used.contains(&(mesh.positions.len() as u32)) {
                return Err(format!("a face uses it, and it is past the limit of ±{MAX_COORDINATE:e}"));
            }
            mesh.positions.push(point);
            mesh.normals.extend(normal.map(|normal| Vec3::from(pick(values, normal))));
            mesh.uvs.extend(uv.map(|uv| Vec2::from(pick(values, uv))));
            mesh.colors.extend(color.map(|color| Vec3::from(pick(values, color)).extend(1.0)));
            Ok(())
        })?;
        make_linear(&mut mesh.colors, element);
        Ok(())
    }

    fn read_faces(&mut self, element: &ElementDef, body: &mut Body, vertex_count: usize) -> Result<()> {
        let [corners] =
            find(element, CORNERS).ok_or_else(|| body.fault("the header gives faces no `vertex_indices`"))?;
        let (uvs, texture, color) =
            (find(element, &[["texcoord"]]), find(element, &[["texnumber"]]), find(element, COLOR));
        let are_strips = element.name == "tristrips";
        let positions = self.vertices.positions.iter().enumerate();
        let far: Vec<usize> = positions.filter(|(_, point)| is_too_far(point)).map(|(index, _)| index).collect();
        each(element, body, |values| {
            let corners = &values[corners];
            let is_valid = |index: f64| f64::from(index as u32) == index && (index as usize) < vertex_count;
            if let Some(index) = corners.iter().find(|&&index| !(is_valid(index) || are_strips && index == -1.0)) {
                return Err(format!("it uses vertex {index}, but there are {vertex_count}, counted from 0"));
            }
            if let Some(index) =
                corners.iter().find(|&&index| index >= 0.0 && far.binary_search(&(index as usize)).is_ok())
            {
                return Err(format!("it uses vertex {index}, which is past the limit of ±{MAX_COORDINATE:e}"));
            }
            if are_strips {
                corners.split(|&index| index == -1.0).for_each(|strip| self.add_strip(strip));
            } else if corners.len() > MAX_POLYGON_CORNERS {
                return Err(format!("it has more than the limit of {MAX_POLYGON_CORNERS} corners"));
            } else if corners.len() >= 3 {
                self.corners.extend(corners.iter().map(|&index| index as u32));
                self.face_sizes.push(corners.len() as u32);
                self.face_colors.extend(color.map(|color| Vec3::from(pick(values, color)).extend(1.0)));
                self.face_textures.extend(texture.map(|texture| pick(values, texture)[0] as u32));
                if let Some([uvs]) = uvs {
                    self.corner_uvs
                        .extend(values[uvs].as_chunks().0.iter().map(|&[u, v]| Vec2::new(u as f32, v as f32)));
                    self.corner_uvs.resize(self.corners.len(), Vec2::ZERO);
                }
            }
            if self.corners.len() - 2 * self.face_sizes.len() > MAX_TRIANGLES {
                return Err(format!("the file has more than the limit of {MAX_TRIANGLES} triangles"));
            }
            Ok(())
        })?;
        make_linear(&mut self.face_colors, element);
        Ok(())
    }

    fn add_strip(&mut self, strip: &[f64]) {
        for (at, corners) in strip.windows(3).enumerate() {
            let [a, b, c] = [0, 1, 2].map(|corner| corners[corner] as u32);
            // Strips repeat a vertex in order to turn; every other triangle runs backwards.
            if a != b && b != c && c != a {
                self.corners.extend(if at % 2 == 0 { [a, b, c] } else { [b, a, c] });
                self.face_sizes.push(3);
            }
        }
    }
}

/// Reads each instance of an element, and gives its values to `take`.
fn each(element: &ElementDef, body: &mut Body, mut take: impl FnMut(&Values) -> Result<(), String>) -> Result<()> {
    let mut values = vec![Vec::new(); element.properties.len()];
    let mut read = |body: &mut Body| {
        body.start_element()?;
        for (property, values) in element.properties.values().zip(&mut values) {
            values.clear();
            let (count, kind) = match &property.data_type {
                PropertyType::Scalar(kind) => (1.0, kind),
                PropertyType::List(count, kind) => (body.number(count)?, kind),
            };
            if f64::from(count as u32) != count {
                return Err(format!("a list cannot have {count} items"));
            }
            for _ in 0..count as u32 {
                values.push(body.number(kind)?);
            }
        }
        body.end_element()?;
        take(&values)
    };
    (1..=element.count).try_for_each(|number| {
        read(body).map_err(|fault| body.fault(format!("{} {number} of {}: {fault}", element.name, element.count)))
    })
}

/// The places of the first group of properties that the element has in full.
fn find<const N: usize>(element: &ElementDef, spellings: &[[&str; N]]) -> Option<[usize; N]> {
    let places =
        |names: &[&str; N]| names.iter().map(|name| element.properties.get_index_of(*name)).collect::<Option<Vec<_>>>();
    spellings.iter().find_map(places)?.try_into().ok()
}

fn pick<const N: usize>(values: &Values, places: [usize; N]) -> [f32; N] {
    places.map(|place| values[place].first().map_or(0.0, |&value| value as f32))
}

/// Brings the element's colours from their written scale. Floats and wide integers often hold bytes.
fn make_linear(colors: &mut [Vec4], element: &ElementDef) {
    let Some([red, ..]) = find(element, COLOR) else { return };
    let largest = colors.iter().map(|color| color.max_element()).fold(0.0, f32::max);
    let white = match element.properties[red].data_type {
        PropertyType::Scalar(ScalarType::Float | ScalarType::Double) if largest < 2.0 => 1.0,
        _ if largest < 256.0 => 255.0,
        _ => 65535.0,
    };
    colors.par_iter_mut().for_each(|color| *color = vertex_color(color.truncate() / white));
}
