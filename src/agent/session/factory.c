/* The library's one export. */
#include "agent/session/callbacks.h"
#include "shared/format/agent_protocol.h"

HRESULT DllGetClassObject(const GUID *class_id, const GUID *iid, void **object)
{
    static corscope_factory factories[ROLE_COUNT];
    enum agent_role role = ROLE_NOTIFIED;
    for (GUID own;
         role < ROLE_COUNT && (own = agent_class(role), !corscope_guid_equal(class_id, &own));)
        role++;
    *object = NULL;
    if (role == ROLE_COUNT)
        return CLASS_E_CLASSNOTAVAILABLE;
    return corscope_factory_for(&factories[role], callbacks_object(role), iid, object);
}
