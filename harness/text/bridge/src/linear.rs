use liblinear::util::TrainingInput;
use liblinear::{Builder, LibLinearModel, SolverType, toggle_liblinear_stdout_output};

use crate::ffi::{Sink, Slice, guard};

#[repr(C)]
pub struct Feature {
    index: u32,
    value: f32,
}

#[repr(C)]
pub struct Instance<'a> {
    label: i32,
    features: Slice<'a, Feature>,
}

#[unsafe(no_mangle)]
pub extern "C" fn assay_linear_train(
    instances: Slice<Instance>,
    cost: f64,
    labels: Sink,
    weights: Sink,
    error: Sink,
) -> bool {
    guard(&error, || {
        let from_one =
            |row: &Instance| row.features.items().iter().map(|it| (it.index + 1, it.value.into())).collect();
        let rows = instances.items();
        let input = TrainingInput::from_sparse_features(
            rows.iter().map(|row| row.label.into()).collect(),
            rows.iter().map(from_one).collect(),
        );
        let mut builder = Builder::new();
        builder.problem().input_data(input.map_err(|failure| failure.to_string())?).bias(1.0);
        builder
            .parameters()
            .solver_type(SolverType::L2R_L2LOSS_SVC_DUAL)
            .stopping_criterion(0.1)
            .constraints_violation_cost(cost);
        toggle_liblinear_stdout_output(false);
        let model = builder.build_model().map_err(|failure| failure.to_string())?;
        labels.write(&Vec::from_iter(model.labels().iter().flat_map(|label| label.to_ne_bytes())));
        let classes = 0..i32::try_from(model.num_classes())?;
        let write = |weight: &dyn Fn(i32) -> f64| {
            weights.write(&Vec::from_iter(
                classes.clone().flat_map(|class| (weight(class) as f32).to_ne_bytes()),
            ));
        };
        write(&|class| model.label_bias(class));
        for feature in 1..=i32::try_from(model.num_features())? {
            write(&|class| model.feature_coefficient(feature, class));
        }
        Ok(())
    })
}
