//! Adapters, buffers and programs, and the mistakes that they refuse.

use foreshock::gpu::{Gpu, GpuError, Options, Recording, adapters};
use foreshock::kernels::internal::{add, column_sums, copy};
use foreshock::kernels::{Matmul, Matrix, Place, Places, Ring, Room, Slices};

use crate::support::*;

#[test]
fn an_adapter_is_chosen_by_number_or_name() {
    let all = adapters().unwrap();
    for wanted in ["1".to_owned(), all[0].name.to_uppercase()] {
        assert_eq!(Gpu::with_adapter(&wanted).unwrap().adapter().name, all[0].name);
    }
    for wanted in ["0", "99", "no such card"] {
        assert!(Gpu::with_adapter(wanted).err().unwrap().to_string().contains(&all[0].name));
    }
    assert!(all[0].is_hardware() || all[0].is_native(), "a software driver comes before the native adapter");
}

#[test]
fn a_number_of_threads_that_is_none_is_refused() {
    let mut options = Options::default();
    options.threads = Some(0);
    assert!(matches!(Gpu::open(&options), Err(GpuError::Threads(_))));
}

#[test]
fn a_program_replays_and_can_be_timed() {
    on_every_adapter(|| {
        let one = Matrix::from_rows(&GPU, 1, &[1.0]).unwrap();
        let sum = zeros([1, 1, 1]);
        let mut recording = Recording::new(&GPU);
        add(&mut recording, 1.0, &one, &sum).unwrap();
        let mut program = recording.finish(&[sum.buffer()]).unwrap();
        (0..100).for_each(|_| program.run().unwrap());
        assert_eq!(program.output(0)[0], 100.0);
        if let Some(times) = program.profile().unwrap() {
            assert_eq!((times[0].0, program.output(0)[0]), ("copy", 101.0));
            assert!(times.iter().all(|(_, time)| !time.is_zero()), "{times:?}");
        }
    });
}

#[test]
fn a_write_comes_after_the_run_that_was_started_before_it() {
    on_every_adapter(|| {
        let [source, destination] = [(); 2].map(|()| zeros([1, 2000, 64]));
        let mut recording = Recording::new(&GPU);
        copy(&mut recording, &source, &destination).unwrap();
        let mut program = recording.finish(&[destination.buffer()]).unwrap();
        for round in 0..20 {
            program.start().unwrap();
            source.write(&vec![round as f32 + 1.0; 2000 * 64]).unwrap();
            program.finish().unwrap();
            assert!(program.output(0).iter().all(|&value| value == round as f32));
        }
    });
}

#[test]
fn any_number_of_outputs_come_back_whole() {
    on_every_adapter(|| {
        let matrices: Vec<_> = (1..=16).map(|n| Matrix::from_rows(&GPU, 4, &vec![n as f32; 4 * n]).unwrap()).collect();
        let mut program =
            Recording::new(&GPU).finish(&matrices.iter().map(Matrix::buffer).collect::<Vec<_>>()).unwrap();
        program.run().unwrap();
        (1..=16).for_each(|n| assert_eq!(program.output(n - 1), vec![n as f32; 4 * n]));
    });
}

#[test]
fn mistakes_are_errors_and_the_device_lives_on() {
    on_every_adapter(|| {
        let square = zeros([1, 4, 4]);
        let wide = zeros([1, 4, 5]);
        assert!(matches!(Matrix::zeros(&GPU, 1 << 30, 1 << 30), Err(GpuError::TooLarge { .. })));
        let recording = &mut Recording::new(&GPU);
        assert!(matches!(Matmul::new(&wide, &square).record(recording, &square), Err(GpuError::Arguments { .. })));
        let foreign = Matrix::zeros(&Gpu::with_adapter("cpu").unwrap(), 4, 4).unwrap();
        assert!(matches!(copy(recording, &foreign, &square), Err(GpuError::OtherDevice)));
        assert!(square.buffer().write(15, &[1.0; 2]).is_err());
        assert_eq!(square.read().unwrap(), [0.0; 16]);
    });
}

#[test]
fn whatever_would_make_two_threads_write_one_value_is_refused() {
    on_every_adapter(|| {
        let recording = &mut Recording::new(&GPU);
        let [square, other] = [(); 2].map(|()| zeros([1, 4, 4]));
        assert!(Matmul::new(&square, &square).record(recording, &square).is_err(), "read and written");
        assert!(copy(recording, &zeros([3, 4, 4]), &square.repeated(3)).is_err(), "repeated parts");
        for slices in [Slices { count: 2, step: 0 }, Slices { count: 2, step: 16 }, Slices { count: 0, step: 0 }] {
            assert!(Matmul::new(&square, &square).sliced(slices).record(recording, &other).is_err(), "{slices:?}");
            assert!(column_sums(recording, &square, None, &zeros([1, 1, 4]), slices).is_err(), "{slices:?}");
        }

        let places = Places::new(&GPU, 4, 2).unwrap();
        let set = |rows: [(usize, u64); 4]| {
            places.set(rows.into_iter().map(|(stream, position)| Place { stream, position, earlier: 0 }))
        };
        assert!(set([(0, 7), (1, 7), (0, 7), (1, 8)]).is_err(), "one place twice");
        assert!(set([(0, 7), (1, 7), (2, 7), (1, 8)]).is_err(), "no such stream");
        Ring::new(&GPU, Room { streams: 2, chunk: 2 }, 1, 4, 1).unwrap().push(recording, &places, &square).unwrap();
        assert!(set([(0, 7), (0, 8), (0, 9), (1, 8)]).is_err(), "more rows than slots");
        set([(0, 7), (0, 8), (1, 7), (1, 8)]).unwrap();
    });
}

#[test]
fn a_gpu_is_opened_with_the_largest_buffers_that_it_has() {
    let Some(gpu) = DRIVER.as_ref() else { return };
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let all = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let is_it = |adapter: &&wgpu::Adapter| {
        foreshock::gpu::Adapter::from(adapter.get_info()).to_string() == gpu.adapter().to_string()
    };
    let limits = all.iter().find(is_it).unwrap().limits();
    assert!(
        gpu.largest_buffer() >= limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(2_000_000_000)
    );
}

#[test]
fn the_callers_device_serves_until_it_is_lost() {
    let Some((device, gpu)) = plain_device() else { return };
    let matrix = Matrix::from_rows(&gpu, 2, &[1.0, 2.0]).unwrap();
    let mut program = Recording::new(&gpu).finish(&[matrix.buffer()]).unwrap();
    program.run().unwrap();
    assert_eq!(program.output(0)[..2], [1.0, 2.0]);
    device.destroy();
    assert!(program.run().is_err());
}
