//! Which method of the provider answers each call. The tools do without those that are not here.

use hyper::body::Incoming;
use hyper::{Request, Response};
use tonic::Status;
use tonic::body::Body;
use tonic::server::Grpc;
use tonic_prost::ProstCodec;

use super::messages::Empty;
use crate::provider::Provider;

async fn unary<In, Out, F>(request: Request<Incoming>, method: impl Fn(In) -> F) -> Response<Body>
where
    In: prost::Message + Default + 'static,
    Out: prost::Message + 'static,
    F: Future<Output = Out>,
{
    let service = tower::service_fn(|request: tonic::Request<In>| {
        let answer = method(request.into_inner());
        async { Ok::<_, Status>(tonic::Response::new(answer.await)) }
    });
    Grpc::new(ProstCodec::<Out, In>::default())
        .unary(service, request)
        .await
}

pub async fn route(provider: &Provider, request: Request<Incoming>) -> Response<Body> {
    let path = request.uri().path().to_owned();
    match path.trim_start_matches("/tfplugin6.Provider/") {
        "GetProviderSchema" => unary(request, |_: Empty| async { provider.schemas() }).await,
        "ValidateProviderConfig" | "ValidateDataResourceConfig" => {
            unary(request, |_: Empty| async { Empty {} }).await
        }
        "ValidateResourceConfig" => unary(request, |it| async { provider.validate(it) }).await,
        "UpgradeResourceState" => unary(request, |it| async { provider.upgrade(it) }).await,
        "ConfigureProvider" => unary(request, |it| async { provider.configure(it) }).await,
        "ReadResource" => unary(request, |it| provider.read(it)).await,
        "PlanResourceChange" => unary(request, |it| provider.plan(it)).await,
        "ApplyResourceChange" => unary(request, |it| provider.apply(it)).await,
        "ImportResourceState" => unary(request, |it| provider.import(it)).await,
        "MoveResourceState" => unary(request, |it| async { provider.move_in(it) }).await,
        "ReadDataSource" => unary(request, |it| provider.look_up(it)).await,
        "StopProvider" => {
            unary(request, |_: Empty| async {
                provider.stopping.cancel();
                Empty {}
            })
            .await
        }
        "/plugin.GRPCController/Shutdown" => {
            unary(request, |_: Empty| async {
                provider.closing.cancel();
                Empty {}
            })
            .await
        }
        _ => Status::unimplemented(path).into_http(),
    }
}
