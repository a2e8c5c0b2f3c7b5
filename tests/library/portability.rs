use foreshock::gpu::internal::every_shader;
use naga::back::pipeline_constants::process_overrides;
use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

/// What every GPU has of workgroup memory.
const WORKGROUP_BYTES: u32 = 16_384;

#[test]
fn every_shape_fits_any_gpu_and_translates_to_spir_v_msl_and_hlsl() {
    for shader in every_shader() {
        let name = &format!("{} {}", shader.name, shader.shape);
        let module = naga::front::wgsl::parse_str(&shader.text).unwrap();
        let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).expect(name);
        let globals = module.global_variables.iter().map(|(_, global)| global);
        let shared = globals.filter(|global| global.space == naga::AddressSpace::WorkGroup);
        let bytes: u32 =
            shared.map(|global| module.types[global.ty].inner.size(module.to_ctx()).next_multiple_of(16)).sum();
        assert!(bytes <= WORKGROUP_BYTES, "{name} takes {bytes} bytes of workgroup memory");

        let ones = module.overrides.iter().map(|(_, switch)| (switch.name.clone().unwrap(), 1.0)).collect();
        let (module, info) = process_overrides(&module, &info, None, &ones).expect(name);
        spv::write_vec(&module, &info, &Default::default(), None).expect(name);
        let options = msl::Options { lang_version: (2, 1), ..Default::default() };
        let (_, metal) = msl::write_string(&module, &info, &options, &Default::default()).expect(name);
        let mut text = String::new();
        let options = hlsl::Options::default();
        let pipeline = Default::default();
        let direct = hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None).expect(name);
        assert!(metal.entry_point_names[0].is_ok() && direct.entry_point_names[0].is_ok(), "{name}");
    }
}
