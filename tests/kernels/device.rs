use foreshock::gpu::{Gpu, GpuError, Recording, adapters};
use foreshock::kernels::{Matmul, Matrix, add};

use crate::support::*;

fn callers_device() -> (wgpu::Device, Gpu) {
    // The shared device first: some drivers cannot be loaded from two threads at once.
    let _ = &*GPU;
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    (device.clone(), Gpu::from_device(device, queue))
}

#[test]
fn an_adapter_is_chosen_by_number_or_name() {
    let first = adapters().unwrap().remove(0);
    for wanted in ["1".to_owned(), first.name.to_uppercase()] {
        assert_eq!(Gpu::with_adapter(&wanted).unwrap().adapter().name, first.name);
    }
    for wanted in ["0", "99", "no such card"] {
        assert!(Gpu::with_adapter(wanted).err().unwrap().to_string().contains(&first.name));
    }
}

#[test]
fn a_program_replays_and_can_be_timed() {
    let (one, sum, mut recording) =
        (Matrix::from_rows(&GPU, 1, &[1.0]).unwrap(), zeros([1, 1, 1]), Recording::new(&GPU));
    add(&mut recording, 1.0, &one, &sum).unwrap();
    let mut program = recording.finish(&[sum.buffer()]).unwrap();
    (0..100).for_each(|_| program.run().unwrap());
    assert_eq!(program.output(0)[0], 100.0);
    if let Some(times) = program.profile().unwrap() {
        assert_eq!((times.len(), times[0].0, program.output(0)[0]), (1, "copy", 101.0));
    }
}

#[test]
fn mistakes_are_errors_and_the_device_lives_on() {
    let (square, wide) = (zeros([1, 4, 4]), zeros([1, 4, 5]));
    assert!(matches!(Matrix::zeros(&GPU, 1 << 30, 1 << 30), Err(GpuError::TooLarge { .. })));
    let mut recording = Recording::new(&GPU);
    assert!(matches!(Matmul::new(&wide, &square).record(&mut recording, &square), Err(GpuError::Arguments { .. })));
    Matmul::new(&square, &square).record(&mut recording, &square).unwrap();
    assert!(matches!(recording.run(), Err(GpuError::Failed { .. })), "a buffer was both read and written");
    assert_eq!(square.read().unwrap(), [0.0; 16]);
}

#[test]
fn the_callers_device_serves_until_it_is_lost() {
    let (device, gpu) = callers_device();
    let matrix = Matrix::from_rows(&gpu, 2, &[1.0, 2.0]).unwrap();
    let mut program = Recording::new(&gpu).finish(&[matrix.buffer()]).unwrap();
    program.run().unwrap();
    assert_eq!(program.output(0)[..2], [1.0, 2.0]);
    device.destroy();
    assert!(program.run().is_err());
}
