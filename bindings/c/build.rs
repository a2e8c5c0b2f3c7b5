//! Keeps `include/foreshock.h` in step with the source. The file is written only when it would change.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=cbindgen.toml");
    let builder = cbindgen::Builder::new().with_config(cbindgen::Config::from_file("cbindgen.toml")?);
    builder.with_src("src/lib.rs").generate()?.write_to_file("include/foreshock.h");
    Ok(())
}
