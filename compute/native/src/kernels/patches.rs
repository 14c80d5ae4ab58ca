//! The backward pass of a convolution, one nonzero output gradient at a time.
//!
//! After ReLU and max pooling most output gradients are zero. Each of the others joins one output
//! channel's filter to one patch of the image. With channels last, a patch is a few runs of
//! neighbouring elements, one for each kernel row, so both gradients are sums of scaled vectors.

use super::instructions::with_simd;
use super::simd::Simd;
use super::{Instructions, LANES_MAX, Offsets, even_pieces};

/// Each vector of a patch needs an integer register for its offset.
const VECTORS_MAX: usize = 10;

/// Where a convolution's patches lie in its padded image.
#[derive(Clone, Debug)]
pub struct PatchShape {
    /// The first element of each patch, in the order of the output's pixels.
    pub corners: Offsets,
    /// The number of runs in a patch: the kernel's height.
    pub runs: usize,
    /// The elements in a run: the kernel's width times the channels.
    pub run: usize,
    /// The distance between runs: the elements in a row of the image.
    pub image_stride: usize,
}

impl PatchShape {
    /// The distance between a filter's runs. It is the same for every instruction set.
    pub fn filter_stride(&self) -> usize {
        self.run.next_multiple_of(LANES_MAX)
    }

    /// The elements in one output channel's filter, with the zeros that end its runs.
    pub fn filter_len(&self) -> usize {
        self.runs * self.filter_stride()
    }

    /// How long an image's buffer must be for whole vectors to be taken from its last patch.
    pub fn reach(&self) -> usize {
        let last = self.corners.list().last().map_or(0, |&corner| corner as usize);
        last + (self.runs - 1) * self.image_stride + self.filter_stride()
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    pixel: u32,
    gradient: f32,
}

/// Reusable room for one image's nonzero output gradients.
#[derive(Debug, Default)]
pub struct PatchGradients {
    entries: Vec<Entry>,
    ends: Vec<usize>,
}

/// One image's nonzero output gradients, channel by channel.
#[derive(Clone, Copy)]
pub struct NonzeroGradients<'a> {
    on: Instructions,
    shape: &'a PatchShape,
    entries: &'a [Entry],
    ends: &'a [usize],
}

impl PatchGradients {
    /// Lists `gradient`, which is `[pixels, channels]`. If the output was max-pooled, those are
    /// pooled pixels, and `argmax` says which pixel each element came from.
    pub fn list<'a>(
        &'a mut self,
        on: Instructions,
        shape: &'a PatchShape,
        gradient: &[f32],
        argmax: Option<&[f32]>,
        channels: usize,
    ) -> NonzeroGradients<'a> {
        self.entries.resize(self.entries.len().max(gradient.len()), Entry::default());
        self.ends.clear();
        let pixels = gradient.len() / channels;
        assert!(argmax.is_none_or(|argmax| argmax.len() >= gradient.len()));
        let (entries, mut found) = (&mut self.entries[..], 0);
        for channel in 0..channels {
            for pixel in 0..pixels {
                let at = pixel * channels + channel;
                // SAFETY: `at` is within the gradient, and there is room for all of it.
                unsafe {
                    let pixel = argmax.map_or(pixel as u32, |it| it.get_unchecked(at).to_bits());
                    let gradient = *gradient.get_unchecked(at);
                    // Always written and sometimes kept, so that there is no branch to mispredict.
                    *entries.get_unchecked_mut(found) = Entry { pixel, gradient };
                    found += usize::from(gradient.to_bits() << 1 != 0);
                }
            }
            self.ends.push(found);
        }
        NonzeroGradients { on, shape, entries, ends: &self.ends }
    }
}

impl<'a> NonzeroGradients<'a> {
    #[inline(always)]
    fn of_channel(self, channel: usize) -> &'a [Entry] {
        &self.entries[if channel == 0 { 0 } else { self.ends[channel - 1] }..self.ends[channel]]
    }

    /// Adds gradient × patch to each channel's filter, in the order listed. What lands between a
    /// filter's runs means nothing.
    pub fn add_to_filters(self, image: &[f32], filters: &mut [f32]) {
        self.check(image, filters);
        // SAFETY: both were just checked.
        with_simd!(self.on, simd => unsafe {
            // A narrower load crosses fewer cache lines.
            match self.shape.run <= simd.narrowest().lanes() {
                true => self.gather(simd.narrowest(), image.as_ptr(), filters.as_mut_ptr()),
                false => self.gather(simd, image.as_ptr(), filters.as_mut_ptr()),
            }
        });
    }

    /// Adds gradient × filter to each patch of `image`, in the order listed. Filters must be zero
    /// between their runs.
    pub fn add_to_image(self, filters: &[f32], image: &mut [f32]) {
        self.check(image, filters);
        // SAFETY: both were just checked.
        with_simd!(self.on, simd => unsafe { self.scatter(simd, filters.as_ptr(), image.as_mut_ptr()) });
    }

    fn check(self, image: &[f32], filters: &[f32]) {
        assert!(self.shape.reach() <= image.len());
        assert!(self.ends.len() * self.shape.filter_len() <= filters.len());
    }

    /// # Safety
    /// The buffers must have passed [`NonzeroGradients::check`].
    unsafe fn gather<S: Simd>(self, simd: S, image: *const f32, filters: *mut f32) {
        type Gather<'a, S> =
            unsafe fn(NonzeroGradients<'a>, S, &[[usize; 2]], *const f32, *mut f32);
        // Wide sums take long to compile, and are worth it only with vector instructions.
        let by_width: &[Gather<S>] = if const { S::LANES == 1 } {
            &[Self::gather_vectors::<S, 1>, Self::gather_vectors::<S, 2>]
        } else {
            &[
                Self::gather_vectors::<S, 1>,
                Self::gather_vectors::<S, 2>,
                Self::gather_vectors::<S, 3>,
                Self::gather_vectors::<S, 4>,
                Self::gather_vectors::<S, 5>,
                Self::gather_vectors::<S, 6>,
                Self::gather_vectors::<S, 7>,
                Self::gather_vectors::<S, 8>,
                Self::gather_vectors::<S, 9>,
                Self::gather_vectors::<S, 10>,
            ]
        };
        let shape = self.shape;
        let (mut run, mut within) = (0, 0);
        for vectors in even_pieces(shape.runs * shape.run.div_ceil(S::LANES), by_width.len()) {
            let mut offsets = [[0; 2]; VECTORS_MAX];
            for offset in &mut offsets[..vectors.len()] {
                *offset =
                    [shape.image_stride, shape.filter_stride()].map(|stride| run * stride + within);
                within += S::LANES;
                if within >= shape.run {
                    (run, within) = (run + 1, 0);
                }
            }
            // SAFETY: every vector starts within a run, so it ends within the filter's stride.
            unsafe { by_width[vectors.len() - 1](self, simd, &offsets, image, filters) };
        }
    }

    /// # Safety
    /// As for [`NonzeroGradients::gather`], and the first `V` offsets, in a patch and in a filter, must be
    /// those of vectors within the filter's stride.
    unsafe fn gather_vectors<S: Simd, const V: usize>(
        self,
        simd: S,
        offsets: &[[usize; 2]],
        image: *const f32,
        filters: *mut f32,
    ) {
        let offsets: [[usize; 2]; V] = std::array::from_fn(|v| offsets[v]);
        let (filter_len, corners) = (self.shape.filter_len(), self.shape.corners.list());
        simd.enter(
            #[inline(always)]
            move || {
                for channel in 0..self.ends.len() {
                    let mut sums = [simd.splat(0.0); V];
                    // SAFETY: the image holds a patch at each of the shape's corners.
                    unsafe {
                        let filter = filters.add(channel * filter_len);
                        for v in 0..V {
                            sums[v] = simd.load(filter.add(offsets[v][1]));
                        }
                        for entry in self.of_channel(channel) {
                            let (patch, factor) = (
                                image.add(corners[entry.pixel as usize] as usize),
                                simd.splat(entry.gradient),
                            );
                            for v in 0..V {
                                sums[v] = simd.mul_add(
                                    factor,
                                    simd.load(patch.add(offsets[v][0])),
                                    sums[v],
                                );
                            }
                        }
                        for v in 0..V {
                            simd.store(filter.add(offsets[v][1]), sums[v]);
                        }
                    }
                }
            },
        );
    }

    /// # Safety
    /// The buffers must have passed [`NonzeroGradients::check`].
    unsafe fn scatter<S: Simd>(self, simd: S, filters: *const f32, image: *mut f32) {
        let PatchShape { runs, image_stride, .. } = *self.shape;
        let (filter_stride, corners) = (self.shape.filter_stride(), self.shape.corners.list());
        simd.enter(
            #[inline(always)]
            move || {
                for channel in 0..self.ends.len() {
                    for entry in self.of_channel(channel) {
                        let factor = simd.splat(entry.gradient);
                        let mut from = filters.wrapping_add(channel * runs * filter_stride);
                        let mut to = image.wrapping_add(corners[entry.pixel as usize] as usize);
                        let mut left_in_run = filter_stride;
                        // One flat loop: nested ones this short spend their time starting.
                        for _ in 0..runs * filter_stride / LANES_MAX {
                            // SAFETY: the image holds a filter's stride from each run of a patch.
                            unsafe { add_scaled(simd, to, factor, from) };
                            (from, to) = (from.wrapping_add(LANES_MAX), to.wrapping_add(LANES_MAX));
                            left_in_run -= LANES_MAX;
                            if left_in_run == 0 {
                                to = to.wrapping_sub(filter_stride).wrapping_add(image_stride);
                                left_in_run = filter_stride;
                            }
                        }
                    }
                }
            },
        );
    }
}

/// # Safety
/// [`LANES_MAX`] elements must be in bounds at both pointers.
#[inline(always)]
unsafe fn add_scaled<S: Simd>(simd: S, to: *mut f32, factor: S::Vector, from: *const f32) {
    for v in 0..LANES_MAX / S::LANES {
        // SAFETY: the caller vouches for the elements.
        unsafe {
            let (from, to) = (from.add(v * S::LANES), to.add(v * S::LANES));
            simd.store(to, simd.mul_add(factor, simd.load(from), simd.load(to)));
        }
    }
}
