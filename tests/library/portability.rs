use std::collections::BTreeSet;

use foreshock::Monitor;
use foreshock::bench::{Ceilings, KERNELS};
use foreshock::gpu::Tuning;
use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::support::*;

/// Runs every method and every benchmarked kernel, and then translates all that they compiled.
#[test]
fn every_shader_translates_to_spir_v_msl_and_hlsl() {
    for model in MODELS.iter() {
        for gpu in [Tuning::Hardware, Tuning::Software].map(|tuning| GPU.tuned_for(tuning)) {
            Monitor::fleet(&gpu, model, 2).unwrap().score(&stationary(1, 20, SENSORS)).unwrap();
            Monitor::new(&gpu, model).unwrap().push(&[100.0; SENSORS]).unwrap();
        }
    }
    KERNELS.iter().for_each(|workload| drop(workload.checked(&GPU).unwrap()));
    assert!(Ceilings::measure(&GPU, Default::default()).unwrap().operations.is_finite());

    let shaders = GPU.compiled_shaders();
    for (name, text) in &shaders {
        let module = naga::front::wgsl::parse_str(text).unwrap();
        // Every kernel that shuffles has a form that does not, which the other family of shapes compiled.
        let needed = if text.contains("subgroupShuffle") { Capabilities::SUBGROUP } else { Capabilities::empty() };
        let info = Validator::new(ValidationFlags::all(), needed).validate(&module).expect(name);
        spv::write_vec(&module, &info, &Default::default(), None).expect(name);
        let options = msl::Options { lang_version: (2, 1), ..Default::default() };
        let (_, metal) = msl::write_string(&module, &info, &options, &Default::default()).expect(name);
        let (mut text, options, pipeline) = (String::new(), hlsl::Options::default(), Default::default());
        let direct = hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None).expect(name);
        assert!(metal.entry_point_names[0].is_ok() && direct.entry_point_names[0].is_ok(), "{name}");
    }

    // A packed test has no checkout to compare with.
    let Ok(files) = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders")) else { return };
    let names = files.filter_map(|file| Some(file.ok()?.file_name().to_str()?.strip_suffix(".wgsl")?.to_owned()));
    let unused: BTreeSet<_> = names.filter(|name| shaders.iter().all(|shader| shader.0 != name)).collect();
    assert!(unused.is_empty(), "neither a method nor a workload runs {unused:?}");
}
