"""Reads the data in a pickle, without the pickle module.

Nothing is imported or called here. Names, calls and object states go to the caller's three
functions. Python's own unpickler trusts the sizes and nesting in its input, and can be made to
exhaust memory or overflow the stack whatever classes it is allowed.
"""

import struct

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, uint64_t

cdef enum:
    MOST_NESTED_ITEMS = 1000  # hashing a tuple or frozenset recurses through it unchecked

cdef enum:  # the opcodes that protocols 2 to 5 write; see pickletools
    MARK = 0x28
    EMPTY_TUPLE = 0x29
    STOP = 0x2e
    BINBYTES = 0x42
    SHORT_BINBYTES = 0x43
    BINFLOAT = 0x47
    BININT = 0x4a
    BININT1 = 0x4b
    BININT2 = 0x4d
    NONE = 0x4e
    REDUCE = 0x52
    BINSTRING = 0x54
    SHORT_BINSTRING = 0x55
    BINUNICODE = 0x58
    EMPTY_LIST = 0x5d
    APPEND = 0x61
    BUILD = 0x62
    GLOBAL = 0x63
    APPENDS = 0x65
    BINGET = 0x68
    LONG_BINGET = 0x6a
    BINPUT = 0x71
    LONG_BINPUT = 0x72
    SETITEM = 0x73
    TUPLE = 0x74
    SETITEMS = 0x75
    EMPTY_DICT = 0x7d
    PROTO = 0x80
    NEWOBJ = 0x81
    TUPLE1 = 0x85
    TUPLE2 = 0x86
    TUPLE3 = 0x87
    NEWTRUE = 0x88
    NEWFALSE = 0x89
    LONG1 = 0x8a
    SHORT_BINUNICODE = 0x8c
    BINUNICODE8 = 0x8d
    BINBYTES8 = 0x8e
    EMPTY_SET = 0x8f
    ADDITEMS = 0x90
    FROZENSET = 0x91
    STACK_GLOBAL = 0x93
    MEMOIZE = 0x94
    FRAME = 0x95
    BYTEARRAY8 = 0x96


class Python2Pickle(ValueError):
    """The pickle was written by Python 2."""


cdef Py_ssize_t spend_on_nested(items, Py_ssize_t budget) except -1:
    for item in items:
        if type(item) is tuple or type(item) is frozenset:
            budget -= 1 + len(item)
            if budget <= 0:
                raise ValueError("its tuples are nested too deeply")
            budget = spend_on_nested(item, budget)
    return budget


cdef tuple checked_tuple(list items):
    spend_on_nested(items, MOST_NESTED_ITEMS)
    return tuple(items)


cdef set_items(dict target, list items):
    cdef Py_ssize_t i, count = len(items)
    if count % 2:
        raise ValueError("a key has no value")
    for i in range(0, count, 2):  # hashed first, so that the dict's cache misses can overlap
        hash(items[i])
    for i in range(0, count, 2):
        target[items[i]] = items[i + 1]


cdef class Machine:
    cdef bytes data
    cdef const char *start
    cdef Py_ssize_t position, size
    cdef list stack, marks, memo
    cdef dict slot_of_result  # by id: where a call's result is in the memo, for BUILD to replace
    cdef object last_result, name, call, build

    cdef inline const char *take(self, uint64_t size) except NULL:
        if size > <uint64_t>(self.size - self.position):
            raise ValueError("it ends too soon")
        self.position += size
        return self.start + self.position - size

    cdef inline uint64_t number(self, int size) except? 0:
        cdef const unsigned char *digits = <const unsigned char *>self.take(size)
        cdef uint64_t value = 0
        cdef int i
        for i in range(size):
            value |= <uint64_t>digits[i] << (8 * i)
        return value

    cdef bytes counted_bytes(self, int width):
        cdef uint64_t size = self.number(width)
        return self.take(size)[:size]

    cdef str counted_text(self, int width):
        cdef uint64_t size = self.number(width)
        return PyUnicode_DecodeUTF8(self.take(size), size, "surrogatepass")

    cdef str line(self):
        cdef Py_ssize_t size = self.data.index(b"\n", self.position) - self.position
        return self.take(size + 1)[:size].decode()

    cdef list pop_items(self, Py_ssize_t count):
        cdef Py_ssize_t start = len(self.stack) - count
        if not 0 <= start <= len(self.stack):
            raise ValueError("an item is missing")
        items = self.stack[start:]
        del self.stack[start:]
        return items

    cdef list pop_to_mark(self):
        return self.pop_items(len(self.stack) - self.marks.pop())

    cdef top(self, kind=None):
        cdef Py_ssize_t last = len(self.stack) - 1
        item = self.stack[last] if last >= 0 else None
        if last < 0 or (kind is not None and type(item) is not kind):
            raise ValueError("an item is missing or of the wrong type")
        return item

    cdef remember(self, uint64_t slot):
        if slot == 1 and not self.memo:
            raise Python2Pickle("its memo starts at 1, as Python 2's did")
        if slot != <uint64_t>len(self.memo):
            raise ValueError("its memo is out of order")
        self.remember_next()

    cdef inline remember_next(self):
        item = self.top()
        self.memo.append(item)
        if item is self.last_result:
            self.slot_of_result[id(item)] = len(self.memo) - 1

    cdef recall(self, uint64_t slot):
        if slot >= <uint64_t>len(self.memo):
            raise ValueError("it refers to an item that is not there")
        return self.memo[slot]

    cdef value(self, int op):
        """The item that an opcode pushes."""
        if op == SHORT_BINUNICODE or op == BINUNICODE or op == BINUNICODE8:
            return self.counted_text(1 if op == SHORT_BINUNICODE else 4 if op == BINUNICODE else 8)
        if op == BINGET or op == LONG_BINGET:
            return self.recall(self.number(1 if op == BINGET else 4))
        if op == BININT1 or op == BININT2 or op == BININT:
            return <int32_t>self.number(1 if op == BININT1 else 2 if op == BININT2 else 4)
        if op == SHORT_BINBYTES or op == BINBYTES or op == BINBYTES8 or op == BYTEARRAY8:
            return self.counted_bytes(1 if op == SHORT_BINBYTES else 4 if op == BINBYTES else 8)
        if op == LONG1:
            return int.from_bytes(self.counted_bytes(1), "little", signed=True)
        if op == BINFLOAT:
            return struct.unpack(">d", self.take(8)[:8])[0]
        if op == NONE or op == NEWTRUE or op == NEWFALSE:
            return None if op == NONE else op == NEWTRUE
        if op == EMPTY_LIST or op == EMPTY_DICT or op == EMPTY_SET or op == EMPTY_TUPLE:
            return {EMPTY_LIST: list, EMPTY_DICT: dict, EMPTY_SET: set, EMPTY_TUPLE: tuple}[op]()
        if op == TUPLE1 or op == TUPLE2 or op == TUPLE3:
            return checked_tuple(self.pop_items(op - TUPLE1 + 1))
        if op == TUPLE or op == FROZENSET:
            items = checked_tuple(self.pop_to_mark())
            return items if op == TUPLE else frozenset(items)
        return self.object_value(op)

    cdef object_value(self, int op):
        if op == GLOBAL:
            module = self.line()
            return self.name(module, self.line())
        if op == STACK_GLOBAL:
            return self.name(*self.pop_items(2))
        if op == REDUCE or op == NEWOBJ:
            self.last_result = self.call(*self.pop_items(2))
            return self.last_result
        if op == BUILD:
            unfinished, state = self.pop_items(2)
            finished = self.build(unfinished, state)
            if id(unfinished) in self.slot_of_result:
                self.memo[self.slot_of_result.pop(id(unfinished))] = finished
            return finished
        if op == BINSTRING or op == SHORT_BINSTRING:
            raise Python2Pickle("it was written by Python 2")
        raise ValueError(f"byte {self.position - 1} is not an instruction that gensim writes")

    cdef step(self, int op):
        cdef list items
        if op == MEMOIZE:
            self.remember_next()
        elif op == BINPUT or op == LONG_BINPUT:
            self.remember(self.number(1 if op == BINPUT else 4))
        elif op == MARK:
            self.marks.append(len(self.stack))
        elif op == APPEND or op == APPENDS or op == ADDITEMS:
            items = self.pop_items(1) if op == APPEND else self.pop_to_mark()
            (self.top(set).update if op == ADDITEMS else self.top(list).extend)(items)
        elif op == SETITEM or op == SETITEMS:
            items = self.pop_items(2) if op == SETITEM else self.pop_to_mark()
            set_items(self.top(dict), items)
        elif op == PROTO or op == FRAME:
            self.take(1 if op == PROTO else 8)
        else:
            item = self.value(op)
            self.stack.append(item)


def load(bytes data not None, name, call, build):
    """The pickled value.

    name(module, qualname) stands in for a global, call(function, arguments) for calling or
    instantiating one, and build(result, state) gives what that result finally becomes.
    """
    cdef Machine machine = Machine()
    cdef int op
    machine.data, machine.stack, machine.marks, machine.memo = data, [], [], []
    machine.start, machine.size = data, len(data)
    machine.slot_of_result, machine.last_result = {}, object()
    machine.name, machine.call, machine.build = name, call, build
    while True:
        op = machine.number(1)
        if op == STOP:
            return machine.top()
        machine.step(op)
