# Builds a program for each file of with_ingot/: ingot as a user would build it, and its peers at
# their best. Those whose names end in _avx2 have peers that use nothing wider.
openblas = dependency('openblas', include_type: 'system')

prefixed = {}
foreach name, library : {'onednn': 'dnnl', 'onnxruntime': 'onnxruntime', 'llama_cpp': 'llama'}
  prefix = get_option(name + '_prefix')
  prefixed += {
    name: declare_dependency(
      compile_args: '-isystem' + prefix / 'include',
      link_args: [prefix / 'lib/lib' + library + '.so', '-Wl,-rpath,' + prefix / 'lib',
                  '-Wl,--allow-shlib-undefined'],
    ),
  }
endforeach
clblast = declare_dependency(dependencies: [dependency('clblast'), dependency('OpenCL')])
fftw = dependency('fftw3f', include_type: 'system')
needs = prefixed + {'openblas': openblas, 'clblast': clblast, 'fftw': fftw}

# For each program, its files in peers/.
targets = {
  '': {
    'flags': ['-march=native'],
    'programs': {
      'eager': ['eager'],
      'matmul': ['openblas', 'onednn', 'onnxruntime'],
      'rows': ['rows', 'onnxruntime'],
      'networks': ['networks'],
      'recurrent': ['recurrent'],
      'wavenet': ['wavenet'],
      'cart_pole': ['cart_pole'],
      'kalman': ['kalman'],
      'fourier': ['fftw'],
      'plan_cache': [],
      'offsets': [],
      'barriers': [],
      'scaling': [],
      'strided': ['loops'],
      'resnet18': ['onnxruntime'],
      'mobilenet_v2': ['onnxruntime'],
      'unet': ['onnxruntime'],
      'gpt2': [],
      'minilm': ['onnxruntime'],
      'smollm2': ['llama_cpp'],
      'attention': [],
      'train_mlp': [],
      'train_cnn': [],
      'train_lstm': [],
      'opencl': ['clblast'],
    },
  },
  '_avx2': {
    'flags': ['-march=haswell', '-mtune=native', '-DBENCH_AVX2'],
    'programs': {
      'eager': ['eager'],
      'matmul': ['openblas', 'matmul'],
      'rows': ['rows'],
      'networks': ['networks'],
      'recurrent': ['recurrent'],
      'wavenet': ['wavenet'],
      'kalman': ['kalman'],
    },
  },
}

executable('image_counts', 'with_ingot/image_counts.cpp', dependencies: ingot_opencl_dep)

harness = static_library('harness', 'harness/buffers.cpp', 'harness/worker.cpp')
libraries = {}
foreach suffix, target : targets
  limits = static_library(
    'limits' + suffix,
    'harness/limits.cpp',
    cpp_args: target['flags'] + ['-ffp-contract=fast'] + cpp.get_supported_arguments('-mprefer-vector-width=512'),
  )
  if suffix == ''
    # This workload's contenders all run in Python, so its program holds only the probes.
    executable('python_op', link_whole: [harness, limits], link_depends: fused_ops)
    libraries += {'limits': limits}
  endif
  foreach program, peers : target['programs']
    ours = 'ingot_' + program + (program == 'eager' ? suffix : '')
    if ours not in libraries
      libraries += {
        ours: static_library(
          ours,
          'with_ingot' / program + '.cpp',
          cpp_args: program == 'eager' ? target['flags'] : [],
          dependencies: ingot_dep,
        ),
      }
    endif
    # The linker keeps the first copy of an inline function, so ingot gets none from a peer.
    parts = [libraries[ours]]
    linked = [ingot_dep]
    foreach peer : peers
      theirs = 'peer_' + peer + suffix
      if theirs not in libraries
        libraries += {
          theirs: static_library(
            theirs,
            'peers' / peer + '.cpp',
            cpp_args: target['flags'] + ['-DNDEBUG', '-w'],  # g++ -O3 warns about code inside Eigen
            override_options: ['optimization=3'],
            dependencies: needs.get(peer, eigen),
          ),
        }
      endif
      parts += libraries[theirs]
      linked += needs.get(peer, eigen)
    endforeach
    executable(program + suffix, link_whole: parts + [harness, limits], dependencies: linked)
  endforeach
endforeach

# One source serves every imported model. imported_models.py writes the headers before ninja runs.
common = [harness, libraries['limits']]
foreach model : ['minilm', 'minilm_quantised', 'silero', 'mobilenet_v3_small', 'efficientnet_b0',
                 'lraspp_mobilenet_v3_large', 'whisper_encoder', 'unet', 'lstm']
  ours = static_library(
    'ingot_imported_' + model,
    'with_ingot/imported.cpp',
    cpp_args: '-I' + meson.project_source_root() / 'build/imported' / model,
    dependencies: ingot_io_dep,
    build_by_default: false,
  )
  executable('imported_' + model, link_whole: [ours, libraries['peer_onnxruntime']] + common,
             dependencies: [ingot_io_dep, needs['onnxruntime']], build_by_default: false)
  if model == 'minilm'
    executable('minilm_by_hand', 'with_ingot/minilm_by_hand.cpp', link_whole: [ours] + common,
               dependencies: ingot_io_dep, build_by_default: false)
  endif
endforeach
