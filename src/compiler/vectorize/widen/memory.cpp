// Widens plain loads and stores: as whole vectors where neighbouring lanes touch neighbouring memory, else lane by
// lane.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Support/SaveAndRestore.h>

#include <numeric>

#include "compiler/passes/memory_objects.h"
#include "compiler/vectorize/widen/access_advice.h"
#include "compiler/vectorize/widen/shape_test.h"
#include "compiler/vectorize/widen/test_claims.h"
#include "compiler/vectorize/widen/widener.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

using Form = AccessPlan::Form;
using Partial = AccessPlan::Partial;

constexpr unsigned kPageBytes = 4096;  // The smallest on any CPU.

/// Transposes the square of chunks that the vectors make, in each chunk position.
Values transpose(IRBuilderBase& builder, Values rows, unsigned lanes) {
  const unsigned side = rows.size();
  for (unsigned round = 1; round < side; round *= 2) {
    Values next;
    for (unsigned row = 0; row < side; ++row) {
      SmallVector<int> order;
      for (unsigned lane = 0; lane < lanes; ++lane)
        order.push_back(static_cast<int>(lane / side * side + row % 2 * side / 2 + lane % side / 2 + lane % 2 * lanes));
      next.push_back(builder.CreateShuffleVector(rows[row / 2], rows[row / 2 + side / 2], order));
    }
    rows = next;
  }
  return rows;
}

/// Each of its functions handles one part, and takes or returns one vector for each member of the run.
class AccessWidener {
 public:
  AccessWidener(WideValues& values, const AccessRun& run, const AccessPlan& plan, const Mask& mask)
      : values_(values),
        builder_(values.builder),
        run_(run),
        plan_(plan),
        mask_(mask),
        leader_(*run.leader),
        pointer_(getLoadStorePointerOperand(&leader_)),
        stores_(isa<StoreInst>(leader_)),
        size_(element_size(leader_)),
        count_(run.members.size()),
        lanes_(values.block.lanes),
        to_start_(-(find(run.members, &leader_) - run.members.begin()) * static_cast<int64_t>(size_)),
        element_(getLoadStoreType(&leader_)),
        space_(tagged_space(leader_)) {
    for (const Instruction* member : run.members) {
      rows_ = std::max(rows_, values.rows_of(member));
      if (getLoadStoreType(member) != element_) element_ = builder_.getIntNTy(8 * size_);
    }
  }

  void run() {
    const Values loaded = emit();
    for (const auto [index, vector] : enumerate(loaded)) {
      Instruction* member = run_.members[index % count_];
      if (index / count_ < values_.parts_of(member))
        values_.add_vector(member, builder_.CreateBitOrPointerCast(vector, wide_type(member->getType(), lanes_)));
    }
  }

 private:
  using PartFunction = function_ref<Values(unsigned part, const Values& stored, Value* mask)>;

  Values for_each_part(PartFunction emit_part) {
    Values loaded;
    for (unsigned part = 0; part < rows_ * values_.block.columns; ++part) {
      Values stored;
      for (Instruction* member : stores_ ? run_.members : decltype(run_.members)())
        stored.push_back(builder_.CreateBitOrPointerCast(values_.vector(member->getOperand(0), part), vector_type()));
      loaded.append(emit_part(part, stored, mask_.empty() ? nullptr : mask_[part]));
    }
    return loaded;
  }

  Values emit() {
    if (plan_.goes_lane_by_lane()) remark(stores_ ? "scatter" : "gather");
    if (plan_.form == Form::Scattered) return emit_scattered();
    Values starts;
    if (!plan_.is_tested) {
      for (unsigned row = 0; row < rows_; ++row) starts.push_back(start_of_row(row));
      return emit_strided(starts);
    }
    LikelyShapes likely(values_.shapes);
    likely.of(pointer_);
    Values conditions;
    for (unsigned row = 0; row < rows_; ++row) {
      if (plan_.compares_indices) {
        compare_indices(row, starts, conditions);
        continue;
      }
      const auto leaf = [&](Value* value) {
        return values_.shapes[value].is_exact() ? values_.scalar(value, row) : nullptr;
      };
      const auto shape_of = [&](const Value* value) { return likely.of(value); };
      ShapeTest test(builder_, values_.block.width(), leaf, shape_of);
      starts.push_back(test.add(pointer_, plan_.is_small && mask_.empty()).first);
      conditions.push_back(test.holds());
    }
    return values_.choose(
        builder_.CreateFreeze(builder_.CreateAnd(conditions)), [&] { return emit_strided(starts); },
        [&] { return emit_scattered(); }, Odds::Likely);
  }

  /// Adds each vector's first address, and the condition for its other lanes to follow it at the plan's stride. In a
  /// small object 32 bits decide. This also holds where a row wraps into the next, which no test of shapes can tell.
  void compare_indices(unsigned row, Values& starts, Values& conditions) {
    LinearAddress address(pointer_);
    Value* start = values_.advance(values_.scalar(address.root, row), address.offset);
    Type* word = builder_.getInt32Ty();
    Value* shared = builder_.getInt32(0);
    erase_if(address.terms, [&](const LinearAddress::Term& term) {
      if (!values_.shapes[term.index].is_uniform()) return false;
      Value* index = builder_.CreateIntCast(values_.scalar(term.index, row), word, term.is_signed);
      shared =
          builder_.CreateAdd(shared, builder_.CreateMul(index, builder_.getInt32(static_cast<uint32_t>(term.scale))));
      return true;
    });
    Value* differences = nullptr;
    for (unsigned column = 0; column < values_.block.columns; ++column) {
      Value* offsets = builder_.CreateFreeze(narrow_index(address, 1, row * values_.block.columns + column));
      Value* first = builder_.CreateExtractElement(offsets, uint64_t{0});
      Value* expected = builder_.CreateAdd(values_.splat(first), values_.sequence(word, 0, plan_.stride));
      starts.push_back(
          builder_.CreatePtrAdd(start, builder_.CreateSExt(builder_.CreateAdd(first, shared), builder_.getInt64Ty())));
      Value* difference = builder_.CreateXor(offsets, expected);
      differences = differences ? builder_.CreateOr(differences, difference) : difference;
    }
    conditions.push_back(builder_.CreateAndReduce(builder_.CreateIsNull(differences)));
  }

  void remark(StringRef kind) {
    if (!leader_.getDebugLoc()) return;
    values_.context.remarks.add(leader_, kind,
                                advice_on_access(leader_, plan_, values_.shapes, values_.context.kernel));
  }

  Type* vector_type(unsigned length = 0) const { return FixedVectorType::get(element_, length ? length : lanes_); }

  Value* start_of_row(unsigned row) {
    Value* start = values_.scalar(pointer_, row);
    if (!plan_.rebases) return start;
    Value* root = values_.scalar(LinearAddress(pointer_).root, row);
    Value* offset =
        builder_.CreateTrunc(builder_.CreatePtrDiff(builder_.getInt8Ty(), start, root), builder_.getInt32Ty());
    return builder_.CreatePtrAdd(root, builder_.CreateSExt(offset, builder_.getInt64Ty()));
  }

  template <class Access>
  Access* annotate(Access* access) {
    access->copyMetadata(leader_, {LLVMContext::MD_tbaa});
    if constexpr (!std::is_same_v<Access, CallInst>) access->setVolatile(leader_.isVolatile());
    return access;
  }
  Value* load(Type* type, Value* address) { return annotate(builder_.CreateAlignedLoad(type, address, Align(1))); }
  void store(Value* value, Value* address) {
    const Align alignment(streaming_ ? std::min(size_ * lanes_, kLineBytes) : 1);
    StoreInst* access = annotate(builder_.CreateAlignedStore(value, address, alignment));
    if (streaming_)
      access->setMetadata(LLVMContext::MD_nontemporal,
                          MDNode::get(builder_.getContext(), ConstantAsMetadata::get(builder_.getInt32(1))));
  }

  Values emit_strided(const Values& starts) { return plan_.streams ? stream(starts) : emit_parts(starts); }

  /// Streaming stores pay only for whole cache lines.
  Values stream(const Values& starts) {
    Values addresses;
    for (Value* start : starts) addresses.push_back(builder_.CreatePtrToInt(start, builder_.getInt64Ty()));
    const auto emit_all = [&](bool aligned) {
      const SaveAndRestore streaming(streaming_, aligned);
      return emit_parts(starts);
    };
    return values_.choose(
        builder_.CreateIsNull(builder_.CreateAnd(builder_.CreateOr(addresses), kLineBytes - 1)),
        [&] { return emit_all(true); }, [&] { return emit_all(false); }, Odds::Likely);
  }

  /// `starts` has an address for each row, or for each part.
  Values emit_parts(const Values& starts) {
    const int64_t stride = plan_.stride, spacing = stride / size_;
    const bool shuffles = plan_.form == Form::Shuffled;
    return for_each_part([&](unsigned part, const Values& stored, Value* mask) -> Values {
      const unsigned parts_per_start = rows_ * values_.block.columns / starts.size();
      const auto skipped = static_cast<uint64_t>(part % parts_per_start) * lanes_;
      Value* start =
          values_.advance(starts[part / parts_per_start], static_cast<int64_t>(skipped * stride + to_start_));
      if (values_.context.kernel.tests_claims)
        test_addresses(values_, leader_,
                       builder_.CreatePtrAdd(start, values_.sequence(builder_.getInt64Ty(), -to_start_, stride)), part,
                       mask_);
      if (plan_.form == Form::Contiguous) return contiguous(start, stored, mask);
      if (plan_.form == Form::Reversed) return reversed(start, stored, mask);
      if (plan_.form == Form::Broadcast) return broadcast(start);
      const auto spaced = [&](Value* from, Value* on) {
        if (shuffles && !on) return interleaved(from, spacing, stored);
        if (!on && (stores_ || plan_.transposes))
          return by_lanes(
              [&](unsigned lane) {
                return values_.advance(from, static_cast<int64_t>(static_cast<uint64_t>(stride) * lane));
              },
              stored);
        Type* index = isInt<24>(stride) ? builder_.getInt32Ty() : builder_.getInt64Ty();
        return at_pointers(builder_.CreatePtrAdd(from, values_.sequence(index, 0, stride)), stored, on);
      };
      if (!mask || !shuffles) return spaced(start, mask);
      if (plan_.masks_shuffled) return interleaved(start, spacing, stored, mask);
      const auto masked = [&] { return spaced(start, mask); };
      if (stores_ || !plan_.may_touch_off_lanes)
        return values_.choose(
            builder_.CreateIsNull(builder_.CreateNot(bits_of(mask))), [&] { return spaced(start, nullptr); }, masked);
      return values_.choose(
          stays_in_page(start, stride * lanes_),
          [&] { return spaced(unless_all_off(start, mask, spacing * lanes_), nullptr); }, masked, Odds::Likely);
    });
  }

  Values contiguous(Value* start, const Values& stored, Value* mask) {
    // Private memory is padded, and no other thread sees it.
    if (mask && stores_ && plan_.partial == Partial::Blend)
      return contiguous(start, {blend(mask, stored[0], load(vector_type(), start))}, nullptr);
    if (!mask || plan_.partial == Partial::Blend) {
      if (!stores_) return {load(vector_type(), start)};
      store(stored[0], start);
      return {};
    }
    const auto exactly = [&]() -> Values {
      if (!plan_.has_masked_instruction)
        return copy_some(start, stored, builder_.CreateZExt(bits_of(mask), builder_.getInt64Ty()));
      if (!stores_) return {annotate(builder_.CreateMaskedLoad(vector_type(), start, Align(size_), mask))};
      annotate(builder_.CreateMaskedStore(stored[0], start, Align(size_), mask));
      return {};
    };
    if (plan_.partial == Partial::Instruction) return exactly();
    if (plan_.partial == Partial::WithinPage)
      return values_.choose(
          stays_in_page(start, size_ * lanes_), [&] { return with_off_lanes(start, stored, mask); }, exactly,
          Odds::Likely);
    return values_.choose(
        builder_.CreateIsNull(builder_.CreateNot(bits_of(mask))), [&] { return contiguous(start, stored, nullptr); },
        exactly);
  }

  /// The freeze keeps the back end from making a masked store of this, which is slower without mask registers.
  Value* blend(Value* mask, Value* stored, Value* old) {
    return builder_.CreateSelect(mask, stored,
                                 values_.context.kernel.unit.has_mask_registers ? old : builder_.CreateFreeze(old));
  }

  Value* bits_of(Value* mask) { return builder_.CreateBitCast(mask, builder_.getIntNTy(lanes_)); }

  /// If so, and one lane is on, no lane can fault.
  Value* stays_in_page(Value* start, unsigned bytes) {
    Value* offset = builder_.CreateAnd(builder_.CreatePtrToInt(start, builder_.getInt32Ty()), kPageBytes - 1);
    return builder_.CreateFreeze(builder_.CreateICmpULE(offset, builder_.getInt32(kPageBytes - bytes)));
  }

  Value* unless_all_off(Value* start, Value* mask, unsigned length) {
    return builder_.CreateSelect(builder_.CreateIsNotNull(bits_of(mask)), start, values_.variable(vector_type(length)));
  }

  /// These accesses have no tags, since they may reach into a neighbouring object.
  Values with_off_lanes(Value* start, const Values& stored, Value* mask) {
    Value* address = unless_all_off(start, mask, lanes_);
    Value* old = builder_.CreateAlignedLoad(vector_type(), address, Align(1));
    if (!stores_) return {old};
    builder_.CreateAlignedStore(blend(mask, stored[0], old), address, Align(1));
    return {};
  }

  Values copy_some(Value* start, const Values& stored, Value* bits) {
    AllocaInst* buffer = values_.variable(vector_type());
    if (stores_) builder_.CreateStore(stored[0], buffer);
    for_each_set_bit(values_, bits, [&](Value* lane) {
      Value *inside = builder_.CreateGEP(element_, buffer, lane), *outside = builder_.CreateGEP(element_, start, lane);
      if (stores_)
        store(builder_.CreateLoad(element_, inside), outside);
      else
        builder_.CreateStore(load(element_, outside), inside);
    });
    return stores_ ? Values() : Values{builder_.CreateLoad(vector_type(), buffer)};
  }

  Values reversed(Value* start, Values stored, Value* mask) {
    for (Value*& value : stored) value = builder_.CreateVectorReverse(value);
    Values loaded = contiguous(values_.advance(start, -static_cast<int64_t>(size_ * (lanes_ - 1))), stored,
                               mask ? builder_.CreateVectorReverse(mask) : nullptr);
    for (Value*& value : loaded) value = builder_.CreateVectorReverse(value);
    return loaded;
  }

  Values broadcast(Value* start) {
    Values loaded;
    for (int64_t i = 0; i < count_; ++i)
      loaded.push_back(values_.splat(load(element_, values_.advance(start, i * size_))));
    return loaded;
  }

  Values interleaved(Value* start, unsigned spacing, const Values& stored) {
    if (stores_) {
      store(builder_.CreateShuffleVector(concatenateVectors(builder_, stored), createInterleaveMask(lanes_, count_)),
            start);
      return {};
    }
    // Two halves that overlap as needed: the gap after the last lane may not exist.
    const unsigned half = spacing * lanes_ / 2, gap = spacing - count_;
    Value* low = load(vector_type(half), start);
    Value* high = load(vector_type(half), values_.advance(start, static_cast<int64_t>(half - gap) * size_));
    Values loaded;
    for (unsigned member = 0; member < count_; ++member) {
      SmallVector<int> order;
      for (unsigned at = member; order.size() < lanes_; at += spacing)
        order.push_back(static_cast<int>(at < half ? at : at + gap));
      loaded.push_back(builder_.CreateShuffleVector(low, high, order));
    }
    return loaded;
  }

  /// Each element takes the mask of its lane, and those in the gaps are off.
  Values interleaved(Value* start, unsigned spacing, const Values& stored, Value* mask) {
    Value* all = stores_ ? concatenateVectors(builder_, stored) : nullptr;
    const SmallVector<int, 16> order = createInterleaveMask(lanes_, count_);
    Values pieces, loaded;
    for (unsigned first = 0; first < spacing * lanes_; first += lanes_) {
      SmallVector<int> owners;
      for (unsigned at = first; at < first + lanes_; ++at)
        owners.push_back(static_cast<int>(at % spacing < count_ ? at / spacing : lanes_));
      Value* on = builder_.CreateShuffleVector(mask, Constant::getNullValue(mask->getType()), owners);
      Value* address = values_.advance(start, static_cast<int64_t>(first) * size_);
      if (stores_)
        annotate(builder_.CreateMaskedStore(builder_.CreateShuffleVector(all, ArrayRef(order).slice(first, lanes_)),
                                            address, Align(size_), on));
      else
        pieces.push_back(annotate(builder_.CreateMaskedLoad(vector_type(), address, Align(size_), on)));
    }
    if (stores_) return {};
    all = concatenateVectors(builder_, pieces);
    for (unsigned member = 0; member < count_; ++member)
      loaded.push_back(builder_.CreateShuffleVector(all, createStrideMask(member, spacing, lanes_)));
    return loaded;
  }

  /// Each lane moves its own bytes, several members at once if it can.
  Values by_lanes(function_ref<Value*(unsigned)> start_of, const Values& stored) {
    Values starts, loaded;
    for (unsigned lane = 0; lane < lanes_; ++lane) starts.push_back(start_of(lane));
    const unsigned side = plan_.transposes ? kChunkBytes / size_ : 1;
    for (unsigned first = 0; first < count_; first += side) {
      const unsigned length = std::min(side, count_ - first);
      const auto address = [&](unsigned lane) {
        return values_.advance(starts[lane], static_cast<int64_t>(first) * size_);
      };
      if (stores_)
        store_chunks(ArrayRef(stored).slice(first, length), side, address);
      else
        loaded.append(load_chunks(length, side, address));
    }
    return loaded;
  }

  void store_chunks(ArrayRef<Value*> members, unsigned side, function_ref<Value*(unsigned)> address) {
    Values rows(members);
    if (members.size() > 1) {
      rows.resize(side, PoisonValue::get(vector_type()));
      rows = transpose(builder_, rows, lanes_);
    }
    for (unsigned lane = 0; lane < lanes_; ++lane)
      store(members.size() == 1 ? builder_.CreateExtractElement(rows[0], lane)
                                : builder_.CreateShuffleVector(
                                      rows[lane % side], createSequentialMask(lane / side * side, members.size(), 0)),
            address(lane));
  }

  Values load_chunks(unsigned length, unsigned side, function_ref<Value*(unsigned)> address) {
    if (length == 1) {
      Value* result = PoisonValue::get(vector_type());
      for (unsigned lane = 0; lane < lanes_; ++lane)
        result = builder_.CreateInsertElement(result, load(element_, address(lane)), lane);
      return {result};
    }
    Values rows;
    for (unsigned row = 0; row < side; ++row) {
      Values chunks;
      for (unsigned lane = row; lane < lanes_; lane += side)
        chunks.push_back(builder_.CreateShuffleVector(load(vector_type(length), address(lane)),
                                                      createSequentialMask(0, length, side - length)));
      rows.push_back(chunks.size() == 1 ? chunks[0] : concatenateVectors(builder_, chunks));
    }
    rows = transpose(builder_, rows, lanes_);
    rows.truncate(length);
    return rows;
  }

  Values at_pointers(Value* pointers, const Values& stored, Value* mask) {
    if (plan_.has_gather_instruction) {
      if (!stores_) return {annotate(builder_.CreateMaskedGather(vector_type(), pointers, Align(size_), mask))};
      annotate(builder_.CreateMaskedScatter(stored[0], pointers, Align(size_), mask));
      return {};
    }
    // Lanes that are off use a spare variable, which is cheaper than a branch for each.
    if (mask)
      pointers =
          builder_.CreateSelect(mask, pointers, values_.splat(values_.variable(ArrayType::get(element_, count_))));
    return by_lanes([&](unsigned lane) { return builder_.CreateExtractElement(pointers, lane); }, stored);
  }

  Values emit_scattered() {
    const LinearAddress address(pointer_);

    int64_t scale = 8;
    for (const LinearAddress::Term& term : address.terms) scale = std::gcd(scale, term.scale);
    Type* unit = builder_.getIntNTy(8 * scale);
    return for_each_part([&](unsigned part, const Values& stored, Value* mask) {
      if (!plan_.has_narrow_index)
        return at_pointers(builder_.CreatePtrAdd(values_.vector(pointer_, part), builder_.getInt64(to_start_)), stored,
                           mask);
      Value* index = narrow_index(address, scale, part);
      Value* base =
          values_.advance(values_.scalar(address.root, part / values_.block.columns), address.offset + to_start_);
      if (values_.context.kernel.tests_claims)
        test_addresses(values_, leader_, builder_.CreateGEP(unit, values_.advance(base, -to_start_), index), part,
                       mask_);
      if (!mask && !plan_.has_gather_instruction)
        return by_lanes(
            [&](unsigned lane) { return builder_.CreateGEP(unit, base, builder_.CreateExtractElement(index, lane)); },
            stored);
      return at_pointers(builder_.CreateGEP(unit, base, index), stored, mask);
    });
  }

  /// Within a small object, 32-bit arithmetic gives the offset exactly, in twice the lanes.
  Value* narrow_index(const LinearAddress& address, int64_t scale, unsigned part) {
    Type* type = FixedVectorType::get(builder_.getInt32Ty(), lanes_);
    Value* sum = nullptr;
    for (const LinearAddress::Term& term : address.terms) {
      Value* index = builder_.CreateIntCast(values_.vector(term.index, part), type, term.is_signed);
      if (term.scale != scale)
        index = builder_.CreateMul(index, ConstantInt::get(type, static_cast<uint32_t>(term.scale / scale)));
      sum = sum ? builder_.CreateAdd(sum, index) : index;
    }
    return sum;
  }

  WideValues& values_;
  IRBuilderBase& builder_;
  const AccessRun& run_;
  const AccessPlan& plan_;
  const Mask& mask_;
  Instruction& leader_;
  Value* pointer_;
  bool stores_;
  unsigned size_, count_, lanes_, rows_ = 1;
  int64_t to_start_;  // From the leader's address to the first member's.
  Type* element_;
  std::optional<AddressSpace> space_;

  bool streaming_ = false;
};

}  // namespace

void widen_accesses(WideValues& values, const AccessRun& run, const AccessPlan& plan, const Mask& mask) {
  AccessWidener(values, run, plan, mask).run();
}

}  // namespace heddle::compiler
