#include "shared/values/collection_types.h"

#include "shared/base/cursor.h"

#define PLAIN "System.Collections."
#define GENERIC PLAIN "Generic."
#define CONCURRENT PLAIN "Concurrent."
#define IMMUTABLE PLAIN "Immutable."
#define FROZEN PLAIN "Frozen."
#define MODEL PLAIN "ObjectModel."
#define SPECIALIZED PLAIN "Specialized."
#define FSHARP "Microsoft.FSharp.Collections."
#define WEB "Microsoft.AspNetCore."

/* The immutable trees use an empty sentinel node, whose `_left` is null, for a missing child. */
#define TREE(entry) "if-set _left; all _left; " entry "; next _right"

/*
 * The first row that matches wins, and it also applies to derived types. If a type lacks one of the
 * fields, as it may in a later runtime, we show it as an ordinary object.
 */
static const struct collection_type types[] = {
    {"System.ArraySegment`1", KIND_LIST, "slice _array _offset _count"},
    {"System.Memory`1", KIND_MEMORY, "slice _object _index _length"},
    {"System.ReadOnlyMemory`1", KIND_MEMORY, "slice _object _index _length"},
    {"System.Buffers.ReadOnlySequence`1", KIND_MEMORY,
     "sequence _startObject _startInteger _endObject _endInteger"},
    {"System.Buffers.ReadOnlySequenceSegment`1", KIND_NODE, "all Memory; next Next"},
    {"System.Text.StringBuilder", KIND_TEXT,
     "count m_ChunkOffset m_ChunkLength; first m_ChunkChars m_ChunkLength; "
     "reversed next m_ChunkPrevious"},

    {PLAIN "ArrayList", KIND_LIST, "first _items _size"},
    {PLAIN "ArrayList+Range", KIND_LIST, "slice _baseList _baseIndex _baseSize"},
    {PLAIN "ArrayList+*List", KIND_LIST, "all _list"},
    {PLAIN "ArrayList+IListWrapper", KIND_LIST, "all _list"},
    {PLAIN "BitArray", KIND_LIST, "bits m_array|_array m_length|_bitLength"},
    {PLAIN "*CollectionBase", KIND_LIST, "all _list|InnerList"},
    {PLAIN "DictionaryBase", KIND_MAP, "all _hashtable"},
    {PLAIN "DictionaryEntry", KIND_NODE, "pair _key _value"},
    {PLAIN "Hashtable", KIND_MAP, "count _count; reversed within all _buckets"},
    {PLAIN "Hashtable+Bucket", KIND_NODE, "if-keyed key; pair key val"},
    {PLAIN "Hashtable+KeyCollection", KIND_LIST, "keys _hashtable"},
    {PLAIN "Hashtable+ValueCollection", KIND_LIST, "values _hashtable"},
    {PLAIN "Hashtable+SyncHashtable", KIND_MAP, "all _table"},
    {PLAIN "ListDictionaryInternal", KIND_MAP, "count count; all head"},
    {PLAIN "ListDictionaryInternal+DictionaryNode", KIND_NODE, "pair key value; next next"},
    {PLAIN "ListDictionaryInternal+NodeKeyValueCollection", KIND_LIST, "keys list isKeys"},
    {PLAIN "Queue", KIND_LIST, "ring _array _head _size"},
    {PLAIN "Queue+SynchronizedQueue", KIND_LIST, "all _q"},
    {PLAIN "SortedList", KIND_MAP, "pairs keys values _size"},
    {PLAIN "SortedList+KeyList", KIND_LIST, "keys sortedList"},
    {PLAIN "SortedList+ValueList", KIND_LIST, "values sortedList"},
    {PLAIN "SortedList+SyncSortedList", KIND_MAP, "all _list"},
    {PLAIN "Stack", KIND_LIST, "reversed first _array _size"},
    {PLAIN "Stack+SyncStack", KIND_LIST, "all _s"},

    {GENERIC "Dictionary`2", KIND_MAP,
     "count-less _count _freeCount; within first _entries _count"},
    {GENERIC "Dictionary`2+Entry", KIND_NODE, "if-linked next; pair key value"},
    {GENERIC "*Dictionary`2+KeyCollection", KIND_LIST, "keys _dictionary"},
    {GENERIC "*Dictionary`2+ValueCollection", KIND_LIST, "values _dictionary"},
    {GENERIC "HashSet`1", KIND_LIST, "count-less _count _freeCount; within first _entries _count"},
    {GENERIC "HashSet`1+Entry", KIND_NODE, "if-linked Next; item Value"},
    {GENERIC "KeyValuePair`2", KIND_NODE, "pair key value"},
    {GENERIC "LinkedList`1", KIND_LIST, "count count; all head"},
    {GENERIC "LinkedListNode`1", KIND_NODE, "item item; next next"},
    {GENERIC "List`1", KIND_LIST, "first _items _size"},
    {GENERIC "OrderedDictionary`2", KIND_MAP, "first _entries _count"},
    {GENERIC "OrderedDictionary`2+Entry", KIND_NODE, "pair Key Value"},
    {GENERIC "PriorityQueue`2", KIND_LIST, "first _nodes _size"},
    {GENERIC "PriorityQueue`2+UnorderedItemsCollection", KIND_LIST, "all _queue"},
    {GENERIC "Queue`1", KIND_LIST, "ring _array _head _size"},
    {GENERIC "SortedDictionary`2", KIND_MAP, "all _set"},
    {GENERIC "SortedList`2", KIND_MAP, "pairs keys values _size"},
    {GENERIC "SortedList`2+KeyList", KIND_LIST, "keys _dict"},
    {GENERIC "SortedList`2+ValueList", KIND_LIST, "values _dict"},
    {GENERIC "SortedSet`1", KIND_LIST, "count count; all root"},
    {GENERIC "SortedSet`1+Node", KIND_NODE, "all Left; item Item; next Right"},
    {GENERIC "SortedSet`1+TreeSubSet", KIND_OPAQUE, ""},
    {GENERIC "Stack`1", KIND_LIST, "reversed first _array _size"},

    {CONCURRENT "BlockingCollection`1", KIND_LIST, "all _collection"},
    {CONCURRENT "ConcurrentBag`1", KIND_LIST, "all _workStealingQueues"},
    {CONCURRENT "ConcurrentBag`1+WorkStealingQueue", KIND_NODE,
     "reversed ring-to _array _headIndex _tailIndex; next _nextQueue"},
    {CONCURRENT "ConcurrentDictionary`2", KIND_MAP,
     "count _tables._countPerLock; within all _tables._buckets"},
    {CONCURRENT "ConcurrentDictionary`2+VolatileNode", KIND_NODE, "all _node"},
    {CONCURRENT "ConcurrentDictionary`2+Node", KIND_NODE, "pair _key _value; next _next"},
    {CONCURRENT "ConcurrentQueue`1", KIND_LIST, "all _head"},
    {CONCURRENT "ConcurrentQueueSegment`1", KIND_NODE,
     "wrapped ring-to _slots _headAndTail.Head _headAndTail.Tail; next _nextSegment"},
    {CONCURRENT "ConcurrentQueueSegment`1+Slot", KIND_NODE, "item Item"},
    {CONCURRENT "ConcurrentStack`1", KIND_LIST, "all _head"},
    {CONCURRENT "ConcurrentStack`1+Node", KIND_NODE, "item _value; next _next"},

    {IMMUTABLE "ImmutableArray`1", KIND_LIST, "needs array; all array"},
    {IMMUTABLE "ImmutableArray`1+Builder", KIND_LIST, "first _elements _count"},
    {IMMUTABLE "Immutable*Dictionary`2", KIND_MAP, "count _count; all _root"},
    {IMMUTABLE "Immutable*Dictionary`2+Builder", KIND_MAP, "count _count; all _root"},
    {IMMUTABLE "ImmutableDictionary`2+<get_Keys>*", KIND_LIST, "keys this"},
    {IMMUTABLE "ImmutableDictionary`2+<get_Values>*", KIND_LIST, "values this"},
    {IMMUTABLE "ImmutableDictionary`2+Builder+<get_Keys>*", KIND_LIST, "keys this"},
    {IMMUTABLE "ImmutableDictionary`2+Builder+<get_Values>*", KIND_LIST, "values this"},
    /* This dictionary's `Keys` and `Values` are LINQ queries, whose source is such a node. */
    {IMMUTABLE "ImmutableSortedDictionary`2+Node", KIND_MAP, TREE("pair _key _value")},
    {IMMUTABLE "ImmutableHashSet`1", KIND_LIST, "count _count; all _root"},
    {IMMUTABLE "ImmutableHashSet`1+Builder", KIND_LIST, "count _count; all _root"},
    {IMMUTABLE "Immutable*+HashBucket", KIND_NODE,
     "if-set _additionalElements; item _firstValue; all _additionalElements"},
    {IMMUTABLE "ImmutableQueue`1", KIND_LIST, "all _forwards; reversed all _backwards"},
    {IMMUTABLE "ImmutableStack`1", KIND_LIST, "if-set _tail; item _head; next _tail"},
    {IMMUTABLE "ImmutableList`1", KIND_LIST, "all _root"},
    {IMMUTABLE "ImmutableSortedSet`1", KIND_LIST, "all _root"},
    {IMMUTABLE "Immutable*`1+Builder", KIND_LIST, "all _root"},
    {IMMUTABLE "Immutable*`1+Node", KIND_NODE, "count _count; " TREE("item _key")},
    {IMMUTABLE "KeysCollectionAccessor`2", KIND_LIST, "keys _dictionary"},
    {IMMUTABLE "ValuesCollectionAccessor`2", KIND_LIST, "values _dictionary"},
    {IMMUTABLE "SortedInt32KeyNode`1", KIND_NODE, TREE("all _value")},

    {FROZEN "EmptyFrozenDictionary`2", KIND_MAP, ""},
    {FROZEN "EmptyFrozenSet`1", KIND_LIST, ""},
    {FROZEN "Int32FrozenDictionary`1", KIND_MAP, "pairs _hashTable.HashCodes _values"},
    {FROZEN "Int32FrozenSet", KIND_LIST, "all _hashTable.HashCodes"},
    {FROZEN "*FrozenDictionary*", KIND_MAP, "pairs _keys _values"},
    {FROZEN "DenseIntegralFrozenDictionary+With*", KIND_MAP, "pairs _keys _values"},
    {FROZEN "*FrozenSet*", KIND_LIST, "all _items"},

    {MODEL "Collection`1", KIND_LIST, "all items"},
    {MODEL "ReadOnlyCollection`1", KIND_LIST, "all list"},
    {MODEL "ReadOnlyDictionary`2", KIND_MAP, "all m_dictionary"},
    {MODEL "ReadOnlyDictionary`2+*Collection", KIND_LIST, "all _collection"},
    {MODEL "ReadOnlySet`1", KIND_LIST, "all _set"},
    {"System.ComponentModel.BindingList`1", KIND_LIST, "all items"},

    {SPECIALIZED "HybridDictionary", KIND_MAP, "all list; all hashtable"},
    {SPECIALIZED "ListDictionary", KIND_MAP, "count count; all head"},
    {SPECIALIZED "ListDictionary+DictionaryNode", KIND_NODE, "pair key value; next next"},
    {SPECIALIZED "ListDictionary+NodeKeyValueCollection", KIND_LIST, "keys _list _isKeys"},
    {SPECIALIZED "NameObjectCollectionBase", KIND_MAP, "all _entriesArray"},
    {SPECIALIZED "NameObjectCollectionBase+KeysCollection", KIND_LIST, "keys _coll"},
    {SPECIALIZED "NameObjectCollectionBase+NameObjectEntry", KIND_NODE, "pair Key Value"},
    {SPECIALIZED "OrderedDictionary", KIND_MAP, "all _objectsArray"},
    {SPECIALIZED "OrderedDictionary+*Collection", KIND_LIST, "keys _objects _objectsTable"},
    {SPECIALIZED "ReadOnlyList", KIND_LIST, "all _list"},
    {SPECIALIZED "SingleItemReadOnlyList", KIND_LIST, "item _item"},
    {SPECIALIZED "StringCollection", KIND_LIST, "all data"},
    {SPECIALIZED "StringDictionary", KIND_MAP, "all contents"},

    {"System.Linq.EmptyLookup`2", KIND_MAP, ""},
    {"System.Linq.Lookup`2", KIND_MAP, "count _count; groups _lastGrouping"},
    {"System.Linq.Grouping`2", KIND_LIST, "key _key; first _elements _count"},
    {"System.Linq.GroupJoinGrouping`2", KIND_LIST, "key _key; all _elements"},

    /* What the C# compiler makes for a collection expression. */
    {"<>z__ReadOnlySingleElementList`1", KIND_LIST, "item _item"},
    {"<>z__ReadOnly*`1", KIND_LIST, "all _items"},

    {FSHARP "FSharpList`1", KIND_LIST, "if-set tail; item head; next tail"},
    {FSHARP "FSharpMap`2", KIND_MAP, "all tree"},
    {FSHARP "FSharpSet`1", KIND_LIST, "all tree"},
    {FSHARP "MapTree`2", KIND_NODE, "pair k v"},
    {FSHARP "MapTreeNode`2", KIND_NODE, "all left; pair k v; all right"},
    {FSHARP "SetTree`1", KIND_NODE, "item k"},
    {FSHARP "SetTreeNode`1", KIND_NODE, "all left; item k; all right"},

    {"Microsoft.Extensions.Primitives.StringValues", KIND_LIST, "item-or-all _values"},
    {WEB "Http.HeaderDictionary", KIND_MAP, "all Store"},
    {WEB "Http.FormCollection", KIND_MAP, "all Store"},
    {WEB "Http.QueryCollection*", KIND_MAP, "all Store"},
    {WEB "Routing.RouteValueDictionary", KIND_MAP,
     "needs-no _propertyStorage; first _arrayStorage _count"},
};

static bool matches(const char *pattern, const char *name)
{
    for (; *pattern != '*'; pattern++, name++) {
        if (*pattern != *name || !*pattern)
            return *pattern == *name;
    }
    for (; !matches(pattern + 1, name); name++) {
        if (!*name || *name == '+' || *name == '.')
            return false;
    }
    return true;
}

const struct collection_type *collection_type_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (matches(types[i].pattern, name))
            return &types[i];
    }
    return NULL;
}
