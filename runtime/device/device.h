// Devices, and the streams that order work on them.
//
//   std::unique_ptr<Stream> a = CpuDevice().CreateStream();
//   std::unique_ptr<Stream> b = CpuDevice().CreateStream();
//   a->Enqueue(produce);
//   b->Wait(a->Record());
//   b->Enqueue(consume);
//   SLUICE_RETURN_IF_ERROR(b->Synchronize());
//
// A stream does its work in the order given, and apart from other streams. Events link streams. An
// error stays set: the stream skips all later work, and passes the error to whatever waits for it.
// Everything here is thread-safe.
#ifndef SLUICE_RUNTIME_DEVICE_DEVICE_H_
#define SLUICE_RUNTIME_DEVICE_DEVICE_H_

#include <memory>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

class Device;

// A point in a stream's work. It may outlive the stream.
class Event {
 public:
  virtual ~Event() = default;

  // Whether all work before it has ended.
  virtual bool IsDone() const = 0;

  // Waits for that, and returns the error of that work. A task of the stream itself that would
  // wait for ever gets an error instead.
  virtual absl::Status Synchronize() const = 0;
};

class Stream {
 public:
  using Task = absl::AnyInvocable<absl::Status() &&>;

  // Waits for the work given so far. If one of its own tasks destroys it, that work goes on alone.
  virtual ~Stream() = default;

  virtual Device& device() const = 0;

  // These four return at once.

  // Calls `task` on a thread of the host.
  virtual void Enqueue(Task task) = 0;
  // Copies between tensors of numbers that have one type and shape, on the host or on this device.
  // One that does not own its memory needs that to last until the copy is done.
  virtual void Copy(Tensor from, Tensor to) = 0;
  // Marks the end of the work given so far.
  virtual std::shared_ptr<const Event> Record() = 0;
  // Holds later work back until `event`, which may be of any stream.
  virtual void Wait(std::shared_ptr<const Event> event) = 0;

  absl::Status Synchronize() { return Record()->Synchronize(); }
};

class Device {
 public:
  virtual ~Device() = default;

  // "cpu"
  virtual std::string_view name() const = 0;

  // An uninitialised tensor in the device's memory.
  virtual absl::StatusOr<Tensor> Allocate(DType dtype, Shape shape) = 0;

  virtual std::unique_ptr<Stream> CreateStream() = 0;
};

// Its memory is the host's. Each of its streams has a thread, from its first work on.
Device& CpuDevice();

}  // namespace sluice

#endif  // SLUICE_RUNTIME_DEVICE_DEVICE_H_
