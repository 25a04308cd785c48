//! Where things land in the picture, and how they are blurred.

use leaftrace::glam::Vec2;

use super::*;

/// A white square lamp that faces +Z.
fn card(scene: &mut Scene, half_side: f32, centre: Vec3) {
    let upright = Mesh::quad().transformed(Affine3A::from_rotation_x(std::f32::consts::FRAC_PI_2));
    scene.add(placed(upright, half_side, centre), Material::lamp(Vec3::ONE));
}

/// In pixels: the area of all light in the picture, its centre from the top left, and its variance along x.
fn moments(scene: &Scene) -> (f32, Vec2, f32) {
    let picture = render(scene);
    let place = |pixel: u32| Vec2::new((pixel % picture.width) as f32, (pixel / picture.width) as f32) + 0.5;
    let spots = || (0..).zip(&picture.radiance).map(|(pixel, radiance)| (place(pixel), radiance[0]));
    let area: f32 = spots().map(|spot| spot.1).sum();
    let centre = spots().map(|(place, value)| place * value).sum::<Vec2>() / area;
    (area, centre, spots().map(|(place, value)| (place.x - centre.x).powi(2) * value).sum::<f32>() / area)
}

#[test]
fn both_projections_put_a_card_where_geometry_says() {
    // At the card's distance, each view is 4 units and 40 pixels high.
    let perspective = Camera::looking_at(Vec3::ZERO, Vec3::NEG_Z, 90.0);
    let parallel = Camera { projection: Projection::Orthographic { height: Some(4.0) }, ..perspective };
    let rolled = Camera { up: Vec3::new(2.0, 0.0, 1.0), ..perspective };
    for (camera, expected) in [(perspective, [40.0, 15.0]), (parallel, [40.0, 15.0]), (rolled, [25.0, 10.0])] {
        let mut scene = stage(camera, 40, 64);
        scene.settings.width = 60;
        card(&mut scene, 0.33, Vec3::new(1.0, 0.5, -2.0));
        let (area, centre, _) = moments(&scene);
        assert!(
            (area - 6.6 * 6.6).abs() < 0.2 && centre.abs_diff_eq(expected.into(), 0.02),
            "{area} at {centre}: {camera:?}"
        );
    }
}

#[test]
fn a_lens_is_sharp_at_its_focus_and_spreads_a_disc_elsewhere() {
    for (focus_distance, blur_radius) in [(None, 0.0), (Some(1.0), 8.0), (Some(4.0), 4.0f32)] {
        let camera = Camera { aperture: 1.6, focus_distance, ..Camera::looking_at(Vec3::ZERO, -2.0 * Vec3::Z, 90.0) };
        let mut scene = stage(camera, 40, 256);
        card(&mut scene, 0.2, Vec3::new(0.5, 0.0, -2.0));
        // The blur's radius is 0.8·|1/focus − 1/2|·20 pixels. A disc has variance r²/4, the card's four columns have
        // 5/4, and rounding a blurred card to pixels adds 2/12.
        let expected = blur_radius.powi(2) / 4.0 + 1.25 + if blur_radius > 0.0 { 1.0 / 6.0 } else { 0.0 };
        let (area, centre, variance) = moments(&scene);
        assert!(
            (area / 16.0 - 1.0).abs() < 0.03 && centre.abs_diff_eq(Vec2::new(25.0, 20.0), 0.15),
            "{area} at {centre}"
        );
        assert!((variance / expected - 1.0).abs() < 0.04, "{variance} for {expected} with focus {focus_distance:?}");
    }
}

#[test]
fn the_filters_have_their_stated_shapes() {
    // The lamp's edge runs between the second and third columns, half a pixel from their centres.
    let mut scene = stage(from_above(Vec3::Y, 4.0), 4, 16_384);
    scene.add(placed(Mesh::quad(), 10.0, 10.0 * Vec3::X), Material::lamp(Vec3::ONE));
    assert!(
        pixels::<4>(&scene).iter().zip([0.0, 0.0, 1.0, 1.0]).all(|(found, expected)| (found.x - expected).abs() < 1e-3)
    );

    // Summed along y, (1 − r²/R²)³ is proportional to (1 − x²/R²)^3.5.
    let beyond =
        |from: u32| (from..1300).map(|step| (1.0 - ((step as f32 + 0.5) / 1300.0).powi(2)).powf(3.5)).sum::<f32>();
    let spill = 0.5 * beyond(500) / beyond(0);
    scene.settings.filter = Filter::Smooth;
    for (found, expected) in pixels::<4>(&scene).into_iter().zip([0.0, spill, 1.0 - spill, 1.0]) {
        assert_near(found, Vec3::splat(expected), "smooth");
    }
}

#[test]
fn automatic_framing_shows_all_of_a_model_and_shows_it_large() {
    let shapes =
        [[1.0, 1.0, 1.0], [9.0, 1.0, 1.0], [1.0, 9.0, 0.5], [1.0, 0.0, 1.0], [0.0, 1.0, 1.0], [1e-6; 3], [1e6; 3]];
    for projection in [Projection::Perspective { fov: 36.0 }, Projection::Orthographic { height: None }] {
        for scale in shapes.map(Vec3::from) {
            let mut scene = stage(Camera { projection, ..Camera::default() }, 48, 4);
            (scene.settings.width, scene.settings.transparent) = (64, true);
            let frame = Affine3A::from_scale_rotation_translation(scale, Quat::IDENTITY, 50.0 * scale);
            scene.add(Mesh::cuboid().transformed(frame), Material::default());
            let covered = (0..).zip(render(&scene).alpha.unwrap()).filter(|pixel| pixel.1 > 0.0);
            let from_middle =
                |pixel: u32| (Vec2::new((pixel % 64) as f32 / 63.0, (pixel / 64) as f32 / 47.0) - 0.5).abs();
            let reach = 2.0 * covered.map(|pixel| from_middle(pixel.0).max_element()).fold(0.0, f32::max);
            assert!((0.8..1.0).contains(&reach), "{scale} reaches {reach} of the way to the edge in {projection:?}");
        }
    }
}

#[test]
fn a_hidden_back_is_hidden_from_the_camera_alone() {
    let mut scene =
        Scene { lights: vec![sun(Vec3::Y)], camera: from_above(Vec3::Y, 1e-4), ..floor_point(Material::lamp(TINT)) };
    scene.materials[0].color = Vec3::ONE.into();
    let roof = Material { hide_back: true, ..Material::diffuse(Vec3::ZERO) };
    scene.add(placed(inside_out(Mesh::quad()), 1.0, 0.5 * Vec3::Y), roof);
    assert_near(mean(&scene), TINT, "the floor's own glow, and no sun");
}

#[test]
fn light_passes_a_back_that_is_cut_away_but_not_a_closed_object() {
    let single_sided = Material { hide_back: true, cut_away: true, ..Material::diffuse(Vec3::ZERO) };
    let mut sheet = Mesh::quad();
    sheet.triangles.extend(inside_out(Mesh::quad()).triangles);
    // Each is out of the camera's way, and in the sun's.
    for (shade, light) in [(inside_out(Mesh::quad()), 1.0), (Mesh::quad(), 0.0), (sheet, 0.0), (Mesh::sphere(64), 0.0)]
    {
        for camera in [from_above(3.0 * Vec3::Y, 1e-4), Camera::looking_at(Vec3::new(0.0, 3.0, 0.1), Vec3::ZERO, 0.01)]
        {
            let mut scene = Scene { lights: vec![sun(Vec3::ONE)], camera, ..floor_point(Material::diffuse(TINT)) };
            scene.add(placed(shade.clone(), 0.4, Vec3::ONE), single_sided.clone());
            assert_near(mean(&scene), light * TINT / 3f32.sqrt(), (shade.triangles.len(), camera));
        }
    }
}

#[test]
fn a_roof_is_cut_away_whole_far_from_the_origin() {
    let place = Vec3::splat(1e4);
    let mut scene = stage(Camera::looking_at(place + Vec3::new(0.3, 4.0, 0.2), place, 10.0), 16, 4);
    scene.add(placed(Mesh::quad(), 1.0, place), Material::diffuse(TINT));
    let dome = Material { hide_back: true, cut_away: true, ..Material::diffuse(Vec3::ZERO) };
    scene.add(placed(inside_out(Mesh::sphere(32)), 2.0, place), dome);
    scene.lights = vec![sun(Vec3::Y)];
    assert_near(mean(&scene), TINT, "no triangle casts a shadow");
}

#[test]
fn an_unlit_colour_is_cut_away_and_a_lamp_is_not() {
    for (radiance, light) in [(0.5, 0.0), (2.0, 2.0)] {
        let mut scene = Scene { camera: from_above(3.0 * Vec3::Y, 1e-4), ..floor_point(Material::diffuse(TINT)) };
        let roof = Material { hide_back: true, cut_away: true, ..Material::lamp(Vec3::splat(radiance)) };
        scene.add(placed(inside_out(Mesh::quad()), 100.0, Vec3::Y), roof);
        assert_near(mean(&scene), light * TINT, radiance);
    }
}

#[test]
fn what_cannot_be_seen_is_not_framed() {
    let mut scene = stage(Camera::default(), 8, 1);
    scene.add(Mesh::cuboid(), Material::default());
    let camera = |scene: &Scene| leaftrace::Renderer::new(scene, &Default::default()).unwrap().camera().eye;
    let alone = camera(&scene);
    scene.add(placed(Mesh::cuboid(), 50.0, Vec3::ZERO), Material { opacity: 0.0.into(), ..Material::default() });
    assert_eq!(camera(&scene), alone);
}

#[test]
fn the_automatic_camera_stands_upright_and_finds_the_side_that_shows() {
    let eye = |mesh: Mesh, material: Material, up: Vec3| {
        let mut scene = stage(Camera { up, ..Camera::default() }, 8, 1);
        scene.add(mesh, material);
        leaftrace::Renderer::new(&scene, &Default::default()).unwrap().camera().eye.unwrap().normalize()
    };
    for up in [Vec3::Y, Vec3::Z] {
        assert!((0.2..0.4).contains(&eye(Mesh::cuboid(), Material::default(), up).dot(up)), "{up}");
    }
    let facing_away = Mesh::quad().transformed(Affine3A::from_rotation_x(-std::f32::consts::FRAC_PI_2));
    assert!(eye(facing_away, Material { hide_back: true, ..Material::default() }, Vec3::Y).z < -0.5);
}
