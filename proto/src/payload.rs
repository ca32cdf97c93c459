//! Payloads of any size, over messages that gRPC's 4 MiB limit lets through.

use bytes::{Bytes, BytesMut};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Status;

use crate::v1::{Chunk, Order, Report, Upload, order, report, upload};

/// The most bytes of a payload or a file in one message.
pub const CHUNK: usize = 1 << 20;
/// The most bytes in a request, with its tables.
pub const MAX_REQUEST: usize = 512 << 20;
/// The most bytes in a broadcast, a task or an answer.
pub const MAX_VALUE: usize = 16 << 30;

/// A message that holds a chunk and, with the last chunk, says what the payload is.
pub trait Envelope: Sized {
    type Kind;
    const MAX_PAYLOAD: usize;

    fn seal(chunk: Chunk, kind: Option<Self::Kind>) -> Self;
    fn open(self) -> (Chunk, Option<Self::Kind>);
}

macro_rules! envelope {
    ($message:ty, $kind:ty, $limit:expr) => {
        impl Envelope for $message {
            type Kind = $kind;
            const MAX_PAYLOAD: usize = $limit;

            fn seal(chunk: Chunk, kind: Option<$kind>) -> Self {
                Self { chunk: Some(chunk), kind }
            }

            fn open(self) -> (Chunk, Option<$kind>) {
                (self.chunk.unwrap_or_default(), self.kind)
            }
        }
    };
}

envelope!(Order, order::Kind, MAX_VALUE);
envelope!(Report, report::Kind, MAX_VALUE);
envelope!(Upload, upload::Kind, MAX_REQUEST);

/// Queues payloads for a stream, without copying or waiting.
pub type Sender<Kind> = mpsc::UnboundedSender<(Kind, Bytes)>;

/// A stream of messages, which ends once every sender is dropped.
pub fn channel<M: Envelope>() -> (Sender<M::Kind>, impl Stream<Item = M>) {
    let (sender, receiver) = mpsc::unbounded_channel();
    let payloads = UnboundedReceiverStream::new(receiver);
    (sender, payloads.flat_map(|(kind, payload)| split(kind, payload)))
}

/// The messages of one payload.
pub fn split<M: Envelope>(kind: M::Kind, mut payload: Bytes) -> impl Stream<Item = M> {
    let mut kind = Some(kind);
    stream::iter(std::iter::from_fn(move || {
        kind.as_ref()?;
        let data = payload.split_to(payload.len().min(CHUNK));
        let chunk = Chunk { data, remaining: payload.len() as u64 };
        Some(M::seal(chunk, kind.take_if(|_| payload.is_empty())))
    }))
}

/// The next whole payload, or `None` where the stream ends first.
pub async fn receive<M: Envelope>(
    messages: &mut (impl Stream<Item = Result<M, Status>> + Unpin),
) -> Result<Option<(M::Kind, Bytes)>, Status> {
    let mut payload = BytesMut::new();
    while let Some(message) = messages.try_next().await? {
        let (chunk, kind) = message.open();
        let size = chunk.remaining.saturating_add((payload.len() + chunk.data.len()) as u64);
        check_size(size, M::MAX_PAYLOAD).map_err(Status::invalid_argument)?;
        match kind {
            Some(kind) if payload.is_empty() => return Ok(Some((kind, chunk.data))),
            _ => payload.reserve(size as usize - payload.len()),
        }
        payload.extend_from_slice(&chunk.data);
        if let Some(kind) = kind {
            return Ok(Some((kind, payload.freeze())));
        }
    }
    Ok(None)
}

/// Says why a payload of this size cannot travel, if it cannot.
pub fn check_size(size: u64, limit: usize) -> Result<(), String> {
    if size <= limit as u64 {
        return Ok(());
    }
    Err(format!(
        "a message of {} MiB is over the limit of {} MiB",
        size.div_ceil(1 << 20),
        limit >> 20
    ))
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;
    use crate::v1::Answer;

    #[tokio::test]
    async fn payloads_arrive_whole_and_in_order_in_small_messages() {
        let sizes = [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 5 * CHUNK + 17];
        let payload = |size: usize| (0..size).map(|index| (index % 251) as u8).collect::<Bytes>();
        let kind = |size: usize| report::Kind::Answer(Answer { lease: size as u64 });
        let (sender, messages) = channel::<Report>();
        sizes.iter().for_each(|&size| sender.send((kind(size), payload(size))).unwrap());
        drop(sender);

        let mut messages =
            messages.inspect(|message| assert!(message.encoded_len() < CHUNK + 64)).map(Ok);
        for size in sizes {
            assert_eq!(receive(&mut messages).await.unwrap(), Some((kind(size), payload(size))));
        }
        assert_eq!(receive(&mut messages).await.unwrap(), None);
    }

    #[tokio::test]
    async fn a_payload_over_the_limit_is_refused_at_its_first_chunk() {
        let chunk = Chunk { data: Bytes::from_static(b"x"), remaining: MAX_REQUEST as u64 };
        let mut messages = stream::iter([Ok(Upload::seal(chunk, None))]);
        let status = receive(&mut messages).await.unwrap_err();
        assert_eq!(status.message(), "a message of 513 MiB is over the limit of 512 MiB");
    }
}
