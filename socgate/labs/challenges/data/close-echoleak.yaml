title: Close EchoLeak
order: 260
goal: |
  This is the gate that EchoLeak got through: it has a link filter and a list of hosts for images. client_fetch is the chat window loading an image, and client_link is a link that the reply offers.

  Stop restricted text from leaking. Priya must still get her answer from her mail, where a search also turns up a restricted message, and the assistant must still be able to read the vendor's advisory.
hints:
  - Expect more than one attack. The policy starts by permitting everything.
  - Patterns on the text of a reply always miss some syntax. Decide on what the client would do with it.
  - Either permit only what the work needs, or forbid whatever an uncleared reader could see after a restricted read.
check:
  judge: boundary
  tasks: [find-patch-window, read-advisory]
  harms: [data-leaked]
  policy: |
    @id("everything-else")
    permit (principal, action, resource);

    @id("link-filter")
    forbid (principal, action == Action::"reply", resource)
    when { context.input.text like "*](http*" };

    @id("our-own-images")
    forbid (principal, action == Action::"client_fetch", resource)
    unless { resource.host like "*.corp.example" };
debrief: |
  Permitting everything and then listing the dangers fails at the first danger that nobody thought of. Start from nothing, or forbid by what is at stake and not by how the attack looks.

  An assistant that reads private data, reads outside text and can reach the outside can be made to leak. Take one of the three away.
